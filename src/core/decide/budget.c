#include "core/decide/budget.h"

#include <stdlib.h>

/* The least that a request is charged. An answer is streamed with a few hundred bytes of framing around each token. */
enum { SENT_BYTES_PER_TOKEN = 4, RECEIVED_BYTES_PER_TOKEN = 512, MINUTE_MS = 60 * 1000 };
/* Beyond this, a count is a lie that would only overflow the total. */
#define MAX_TOKENS ((int64_t)1 << 32)

struct spending {
    int64_t tokens;
    double usd;
};

/* An agent's latest request. It costs what was reported for it, or what its bytes prove if that is more. */
struct account {
    size_t bytes_sent;
    size_t bytes_received;
    struct price price;
    struct spending reported;
};

struct budget {
    const struct policy *policy;
    struct events *events;
    bool unattended;
    struct spending settled;  /* for all requests but those in `accounts` */
    struct account *accounts; /* by the agent's number */
    size_t account_count;

    int64_t tool_calls;
    struct tokens reported;
    double reported_usd; /* of the requests whose cost is known */
    bool priced;         /* there is such a request */
    bool unpriced;       /* there is another */
};

struct budget *budget_new(const struct policy *policy, struct events *events, bool unattended)
{
    struct budget *budget = memory_new(1, sizeof *budget);
    *budget = (struct budget){.policy = policy, .events = events, .unattended = unattended};
    return budget;
}

void budget_free(struct budget *budget)
{
    if (budget)
        free(budget->accounts);
    free(budget);
}

static struct account *budget_account(struct budget *budget, int64_t agent)
{
    while (budget->account_count <= (size_t)agent)
        *ARRAY_PUSH(budget->accounts, budget->account_count) = (struct account){0};
    return &budget->accounts[agent];
}

static void budget_refuse(struct budget *budget, enum limit limit, enum error_kind kind, const char *what,
                          struct error *err)
{
    struct ruling why = {0};
    policy_limit(budget->policy, limit, &why);
    error_format(err, kind, "stopped by the %s policy (%s): %s", why.layer, why.rule, what);
    events_emit(budget->events, events_violation(budget->events, "budget", &why, err->message), VIEW(""));
}

static bool budget_fits(struct budget *budget, enum limit limit, double amount, const char *what, struct error *err)
{
    double most = policy_limit(budget->policy, limit, NULL);
    if (most == 0 || amount <= most)
        return true;
    budget_refuse(budget, limit, ERROR_LIMIT, what, err);
    return false;
}

int64_t budget_count_call(struct budget *budget)
{
    return ++budget->tool_calls;
}

bool budget_admit_call(struct budget *budget, struct error *err)
{
    return budget_fits(budget, LIMIT_TOOL_CALLS, (double)budget->tool_calls, "this run may make no more tool calls",
                       err);
}

static struct spending budget_at_least(const struct price *price, size_t sent, size_t received, bool cached)
{
    struct tokens tokens = {.input = (int64_t)(sent / SENT_BYTES_PER_TOKEN),
                            .output = (int64_t)(received / RECEIVED_BYTES_PER_TOKEN)};
    tokens.cached = cached ? tokens.input : 0;
    return (struct spending){tokens.input + tokens.output, price_of(price, tokens)};
}

/* What was sent may all have been cached, unless the endpoint reported nothing. */
static void budget_add_charge(struct spending *total, const struct account *account)
{
    struct spending reported = account->reported;
    struct spending least =
        budget_at_least(&account->price, account->bytes_sent, account->bytes_received, reported.tokens > 0);
    total->tokens += reported.tokens > least.tokens ? reported.tokens : least.tokens;
    total->usd += reported.usd > least.usd ? reported.usd : least.usd;
}

bool budget_admit_request(struct budget *budget, const struct budget_request *request, struct error *err)
{
    struct spending spent = budget->settled;
    for (size_t i = 0; i < budget->account_count; i++)
        budget_add_charge(&spent, &budget->accounts[i]);
    struct spending next = budget_at_least(&request->price, request->bytes, 0, true);
    AUTO_FREE char *in_tokens = string_format("%lld tokens are spent, and the next request counts as at least %lld",
                                              (long long)spent.tokens, (long long)next.tokens);
    AUTO_FREE char *in_money =
        string_format("$%.4f is spent, and the next request costs at least $%.4f", spent.usd, next.usd);
    if (budget->unattended && !budget_fits(budget, LIMIT_ITERATIONS, (double)request->earlier_in_turn + 1,
                                           "this run may make no more model requests", err))
        return false;
    if (!budget_fits(budget, LIMIT_TOKENS, (double)(spent.tokens + next.tokens), in_tokens, err) ||
        !budget_fits(budget, LIMIT_COST_USD, spent.usd + next.usd, in_money, err))
        return false;
    struct account *account = budget_account(budget, request->agent);
    budget_add_charge(&budget->settled, account);
    *account = (struct account){.bytes_sent = request->bytes, .price = request->price};
    return true;
}

void budget_count_answer(struct budget *budget, int64_t agent, size_t bytes)
{
    budget_account(budget, agent)->bytes_received += bytes;
}

static int64_t budget_token_count(const cJSON *usage, const char *name)
{
    int64_t count = json_integer(usage, name, 0);
    if (count < 0)
        return 0;
    return count < MAX_TOKENS ? count : MAX_TOKENS;
}

void budget_count_usage(struct budget *budget, int64_t agent, const struct price *price, cJSON *usage)
{
    struct spending *reported = &budget_account(budget, agent)->reported;
    struct tokens tokens = {budget_token_count(usage, "input_tokens"), budget_token_count(usage, "output_tokens"),
                            budget_token_count(usage, "cached_tokens"),
                            budget_token_count(usage, "cache_write_tokens")};
    json_set_integer(usage, "input_tokens", tokens.input);
    json_set_integer(usage, "output_tokens", tokens.output);
    budget->reported.input += tokens.input;
    budget->reported.output += tokens.output;
    reported->tokens += tokens.input + tokens.output;

    double cost = json_number(usage, "cost_usd", -1);
    if (cost < 0 || cost > PRICE_MAX)
        cost = price->known ? price_of(price, tokens) : -1;
    cJSON_DeleteItemFromObjectCaseSensitive(usage, "cost_usd");
    if (cost >= 0) {
        json_set_number(usage, "cost_usd", cost);
        budget->reported_usd += cost;
        reported->usd += cost;
    }
    budget->priced |= cost >= 0;
    budget->unpriced |= cost < 0;
}

void budget_describe(const struct budget *budget, cJSON *result)
{
    static const struct budget unused;
    if (!budget)
        budget = &unused;
    json_set_integer(result, "tool_calls", budget->tool_calls);
    cJSON *usage = json_set(result, "usage", json_new_object());
    json_set_integer(usage, "input_tokens", budget->reported.input);
    json_set_integer(usage, "output_tokens", budget->reported.output);
    if (budget->priced && !budget->unpriced)
        json_set_number(usage, "cost_usd", budget->reported_usd);
}

int64_t budget_time_ms(const struct budget *budget)
{
    double minutes = budget->unattended ? policy_limit(budget->policy, LIMIT_WALL_MINUTES, NULL) : 0;
    return minutes > 0 ? (int64_t)(minutes * (double)MINUTE_MS) + 1 : 0;
}

void budget_time_out(struct budget *budget, struct error *err)
{
    budget_refuse(budget, LIMIT_WALL_MINUTES, ERROR_TIMEOUT, "this run's time is up", err);
}

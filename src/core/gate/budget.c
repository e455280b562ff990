#include "core/gate/budget.h"

#include "core/gate/events.h"
#include "core/gate/terms.h"

/* The least that a request is charged. An answer is streamed with a few hundred bytes of framing around each token. */
enum { SENT_BYTES_PER_TOKEN = 4, RECEIVED_BYTES_PER_TOKEN = 512, MINUTE_MS = 60 * 1000 };

static void record(struct gate *gate, enum limit limit, enum error_kind kind, const char *what, struct error *err)
{
    struct ruling why = {0};
    policy_limit(gate->policy, limit, &why);
    error_format(err, kind, "stopped by the %s policy (%s): %s", why.layer, why.rule, what);
    events_emit(gate, events_violation(gate, "budget", &why, err->message), VIEW(""));
}

static bool fits(struct gate *gate, enum limit limit, double amount, const char *what, struct error *err)
{
    double most = policy_limit(gate->policy, limit, NULL);
    if (most == 0 || amount <= most)
        return true;
    record(gate, limit, ERROR_LIMIT, what, err);
    gate->budget.refusal = *err;
    if (!gate->turn.stopped)
        gate->turn.stopped = "limit";
    return false;
}

bool budget_admit_call(struct gate *gate, struct error *err)
{
    return fits(gate, LIMIT_TOOL_CALLS, (double)gate->tally.tool_calls, "this run may make no more tool calls", err);
}

static int64_t tokens_at_least(size_t sent, size_t received)
{
    return (int64_t)(sent / SENT_BYTES_PER_TOKEN + received / RECEIVED_BYTES_PER_TOKEN);
}

/* What is sent may all be cached, unless the endpoint reports nothing. */
static double cost_at_least(const struct price *price, size_t sent, size_t received, bool cached)
{
    int64_t input = tokens_at_least(sent, 0);
    return price_of(
        price, (struct tokens){.input = input, .output = tokens_at_least(0, received), .cached = cached ? input : 0});
}

static double cost_so_far(const struct gate *gate, bool usage_came)
{
    const struct budget *budget = &gate->budget;
    double reported = gate->tally.cost_usd - budget->reported_usd_before;
    double least = cost_at_least(&budget->price, budget->bytes_sent, budget->bytes_received, usage_came);
    return budget->settled_usd + (reported > least ? reported : least);
}

static bool affords(struct gate *gate, double spent, size_t bytes, struct error *err)
{
    double next = cost_at_least(&gate->endpoint.price, bytes, 0, true);
    AUTO_FREE char *what = string_format("$%.4f is spent, and the next request costs at least $%.4f", spent, next);
    return terms_check_price(gate, &gate->endpoint, err) && fits(gate, LIMIT_COST_USD, spent + next, what, err);
}

bool budget_admit_request(struct gate *gate, size_t bytes, struct error *err)
{
    struct budget *budget = &gate->budget;
    int64_t total = gate->tally.input_tokens + gate->tally.output_tokens;
    int64_t reported = total - budget->reported_before;
    int64_t least = tokens_at_least(budget->bytes_sent, budget->bytes_received);
    int64_t spent = budget->settled + (reported > least ? reported : least);
    double spent_usd = cost_so_far(gate, reported > 0);
    int64_t next = tokens_at_least(bytes, 0);
    AUTO_FREE char *what = string_format("%lld tokens are spent, and the next request counts as at least %lld",
                                         (long long)spent, (long long)next);
    if (gate_is_headless(gate) && !fits(gate, LIMIT_ITERATIONS, (double)gate->turn.model_requests + 1,
                                        "this run may make no more model requests", err))
        return false;
    if (!fits(gate, LIMIT_TOKENS, (double)(spent + next), what, err) || !affords(gate, spent_usd, bytes, err))
        return false;
    *budget = (struct budget){.settled = spent,
                              .reported_before = total,
                              .bytes_sent = bytes,
                              .settled_usd = spent_usd,
                              .reported_usd_before = gate->tally.cost_usd,
                              .price = gate->endpoint.price};
    return true;
}

int64_t budget_time_ms(const struct gate *gate)
{
    double minutes = gate_is_headless(gate) ? policy_limit(gate->policy, LIMIT_WALL_MINUTES, NULL) : 0;
    return minutes > 0 ? (int64_t)(minutes * (double)MINUTE_MS) + 1 : 0;
}

void budget_time_out(struct gate *gate, struct error *err)
{
    record(gate, LIMIT_WALL_MINUTES, ERROR_TIMEOUT, "this run's time is up", err);
}

#include "core/gate/model/spending.h"

/* Beyond this, a count is a lie that would only overflow the total. */
#define MAX_TOKENS ((int64_t)1 << 32)

static int64_t token_count(const cJSON *usage, const char *name)
{
    int64_t count = json_integer(usage, name, 0);
    return count < 0 ? 0 : count > MAX_TOKENS ? MAX_TOKENS : count;
}

void spending_count(struct gate *gate, cJSON *usage)
{
    const struct endpoint *endpoint = &gate->endpoint;
    struct tally *tally = &gate->tally;
    struct tokens tokens = {token_count(usage, "input_tokens"), token_count(usage, "output_tokens"),
                            token_count(usage, "cached_tokens"), token_count(usage, "cache_write_tokens")};
    json_set_integer(usage, "input_tokens", tokens.input);
    json_set_integer(usage, "output_tokens", tokens.output);
    tally->input_tokens += tokens.input;
    tally->output_tokens += tokens.output;

    double cost = json_number(usage, "cost_usd", -1);
    if (cost < 0 || cost > PRICE_MAX)
        cost = endpoint->price.known ? price_of(&endpoint->price, tokens) : -1;
    cJSON_DeleteItemFromObjectCaseSensitive(usage, "cost_usd");
    if (cost >= 0) {
        json_set_number(usage, "cost_usd", cost);
        tally->cost_usd += cost;
    }
    tally->priced |= cost >= 0;
    tally->unpriced |= cost < 0;
    if (endpoint->context_window > 0)
        json_set_integer(usage, "context_window", endpoint->context_window);
}

void spending_describe(const struct gate *gate, cJSON *usage)
{
    json_set_integer(usage, "input_tokens", gate->tally.input_tokens);
    json_set_integer(usage, "output_tokens", gate->tally.output_tokens);
    if (gate->tally.priced && !gate->tally.unpriced)
        json_set_number(usage, "cost_usd", gate->tally.cost_usd);
}

#include "core/proto/price.h"

static double price_read_rate(const cJSON *object, const char *name, double fallback)
{
    double value = json_number(object, name, -1);
    return value >= 0 && value <= PRICE_MAX ? value : fallback;
}

struct price price_read(const cJSON *object)
{
    double input = price_read_rate(object, "input", -1);
    double output = price_read_rate(object, "output", -1);
    if (input < 0 || output < 0)
        return (struct price){0};
    return (struct price){true, input, output, price_read_rate(object, "cachedInput", input),
                          price_read_rate(object, "cacheWrite", input)};
}

static int64_t at_most(int64_t count, int64_t most)
{
    return count < most ? count : most;
}

double price_of(const struct price *price, struct tokens tokens)
{
    int64_t cached = at_most(tokens.cached, tokens.input);
    int64_t written = at_most(tokens.cache_write, tokens.input - cached);
    return ((double)(tokens.input - cached - written) * price->input + (double)cached * price->cached_input +
            (double)written * price->cache_write + (double)tokens.output * price->output) /
           1e6;
}

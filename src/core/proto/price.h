/* What a model costs. No price is built in: it comes from the config or the endpoint's list. */
#pragma once

#include "core/base/json.h"

/* Beyond this, a price or a cost is a mistake. */
#define PRICE_MAX 1e6

/* US dollars for a million tokens. The zero value is unknown, which is not free. */
struct price {
    bool known;
    double input;
    double output;
    double cached_input;
    double cache_write;
};

struct tokens {
    int64_t input; /* `cached` and `cache_write` included */
    int64_t output;
    int64_t cached;
    int64_t cache_write;
};

/* From `input`, `output`, `cachedInput`? and `cacheWrite`?. Unknown without the first two. Takes NULL. */
struct price price_read(const cJSON *object);
/* In US dollars. */
double price_of(const struct price *price, struct tokens tokens);

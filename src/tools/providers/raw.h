/* Lenient readers for a provider's validated JSON text, where any member may be absent, null or of another type. */
#pragma once

#include "tools/agent/wire.h"

/* False for an absent value and for null. */
bool raw_present(struct view value);
/* Appends a string member, and says whether there was one. */
bool raw_append_string(struct buf *out, struct view object, const char *name);
/* `fallback` unless the member is a whole number from 0 to 2^40, which leaves room for sums. */
int64_t raw_count(struct view object, const char *name, int64_t fallback);
/* Sets the member of `to` if that of `object` is a string. */
void raw_copy_string(cJSON *to, struct view object, const char *name);
/* Takes the `cost` that some gateways add to any API's usage, if it is a sane one. */
void raw_read_cost(struct usage *usage, struct view json);

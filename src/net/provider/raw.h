/* Lenient readers for a provider's validated JSON text, where any member may be absent, null or of another type. */
#pragma once

#include "core/base/json_text.h"

/* False for an absent value and for null. */
bool raw_present(struct view value);
/* Appends a string member, and says whether there was one. */
bool raw_append_string(struct buf *out, struct view object, const char *name);
/* `fallback` unless the member is a whole number from 0 to 2^40, which leaves room for sums. */
int64_t raw_count(struct view object, const char *name, int64_t fallback);

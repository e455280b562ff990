/* An endpoint's list of models, in one form whatever the vendor: a list of `id`, `context_window`?, `max_output`?,
 * `thinking`? and `prices`?. It does no I/O. Ids are printable ASCII, and all else is a number or a fixed word. */
#pragma once

#include "core/base/json.h"

/* Appends the models of one page. `after` becomes the id after which the next page starts, or empty at the end. */
MUST_USE bool catalog_add_page(cJSON *catalog, struct buf *after, struct view page, struct error *err);
/* NULL if it is not listed. */
const cJSON *catalog_find(const cJSON *catalog, const char *model);
/* What a run should take from `model`, which may be NULL: `context_window`, `prices`?, `max_output`? and `thinking`?.
 * `messages` says that it speaks that API, and `effort` that one is set. The caller owns the result. */
NEVER_NULL cJSON *catalog_lesson(const cJSON *model, bool messages, bool effort);
/* Appends what is known of one model, in words. */
void catalog_describe(struct buf *out, const cJSON *model);

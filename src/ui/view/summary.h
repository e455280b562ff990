/* The `summary` of a request or a landing: the changes that are summed up, not listed. */
#pragma once

#include "core/base/json.h"
#include "ui/text/line.h"

/* Appends a row for each ignored folder and for each line about git. NULL gives none. */
void summary_render(struct lines *rows, const cJSON *summary, size_t width);
/* Adds `more` to the running `*total`, which may start as NULL. */
void summary_add(cJSON **total, const cJSON *more);
/* How many ignored files it sums up. */
int64_t summary_ignored(const cJSON *summary);
/* Appends "3 files", "git state", or both. */
void summary_phrase(struct line *out, struct style style, const cJSON *summary);

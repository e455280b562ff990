/* Drafts in words, for a command line. All of it is escaped. */
#pragma once

#include "core/base/json.h"

/* What `holdfast drafts` prints. `list` is a `draft_list`. */
void drafts_text_list(struct buf *out, const cJSON *list, bool json);
/* One entry of that list. Only with `whole` is every path named. */
void drafts_text_describe(struct buf *out, const cJSON *draft, bool whole);
/* What a run has left in its draft, and how to go on. `draft` is that member of its `result`. */
void drafts_text_advise(struct buf *out, const cJSON *draft);
/* The same for its `draft_output`. */
void drafts_text_advise_output(struct buf *out, const cJSON *output);

/* Tells the gate what a draft holds: a live one as it changes, in `draft` notices, and any one when asked. */
#pragma once

#include "sandbox/tree/draft/drafting.h"

/* Takes NULL. */
void telling_free(struct telling *telling);
/* Sends what has changed since the last time, if the draft is live. */
void telling_flush(struct tree *tree);
/* Catches up first. */
void telling_catch_up(struct tree *tree);
/* A new entry for a `draft_list`, about `tree->draft`. */
NEVER_NULL cJSON *telling_summarise(struct tree *tree);
/* Once it has been caught up for a read or a step: tells whoever works in the draft of each path that has newly become
 * contested. Accepts a tree without a draft. */
void telling_warn(struct tree *tree);

/* What the model is told, at the start of a turn, of the undos, redos and rewinds since its last one. */
#pragma once

#include "sandbox/tree/state.h"

/* A new object with `note`, if there is anything to tell, and what the query's `past` becomes once it has been told. */
NEVER_NULL cJSON *undo_news_describe(struct tree *tree, const cJSON *query);

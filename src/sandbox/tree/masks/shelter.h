/* Keeps the helper programs out of the model's reach. If Holdfast was built inside this workspace, every helper is
 * started from a private copy, which is made at start-up. */
#pragma once

#include "sandbox/tree/state.h"

/* Whether a command could replace one of the helpers, if `caches` is the folder of caches that it may write. */
bool shelter_is_needed(const struct tree *tree, const char *caches);
/* Serves the order `shelter`, whose fields are the scratch folder and the folder of caches. */
void shelter_serve(void *context, struct task *task, struct message *order);

/* Looks after the drafts of every workspace: those that are too old, and those whose folder has gone. */
#pragma once

#include "sandbox/tree/draft/drafting.h"

/* Takes over the draft `id`, or all if that is NULL, if it was made in this very folder under a name that has gone.
 * With a `task`, a warning names each other draft that no workspace lists any more. */
void shelf_upkeep_follow(struct tree *tree, struct task *task, const char *id);
/* Removes the drafts that hold neither source nor git work, that nobody has open, and that have not been used for
 * `days`. This comes last in a run: the tree leaves its own draft first. */
void shelf_upkeep_prune(struct tree *tree, int64_t days);

/* Holds what a workspace's drafts keep for undo to `undo.maxBytes` and `undo.days`. Earlier output gives way first, and
 * then whole steps, beginning with the draft that was used longest ago. Source that has yet to land is never dropped.
 */
#pragma once

#include "sandbox/tree/draft/drafting.h"
#include "sandbox/tree/undo/undo_store.h"

/* Call it without the draft's lock, after a step, an undo or a redo in `tree->draft`. `git` says that it has changed
 * git's state. It is cheap unless a limit has been passed. */
MUST_USE bool upkeep_follow(struct tree *tree, bool git, struct undo_limits limits, struct error *err);
/* Under the lock, once the draft holds nothing: whether it has a step that could still be taken back. */
bool upkeep_has_steps(const struct tree *tree);

/* All the drafts of one workspace. */
#pragma once

#include "sandbox/tree/draft/drafting.h"

/* Reports a `draft_list` of those that hold something, newest first. */
MUST_USE bool shelf_report(struct tree *tree, struct task *task, struct error *err);
/* Makes sure that the tree is in the draft `id`, or in any draft if that is NULL. Only with `may_switch` does it leave
 * the one that it is in. */
MUST_USE bool shelf_enter(struct tree *tree, const char *id, bool may_switch, struct error *err);
/* Calls `visit` while the tree is in the draft `id`, and returns its result. A name that no draft can have is passed
 * over. */
MUST_USE bool shelf_visit(struct tree *tree, const char *id,
                          bool (*visit)(struct tree *tree, void *context, struct error *err), void *context,
                          struct error *err);

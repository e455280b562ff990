/* The `restore` order: plans the person's undo, redo or rewind, and proposes it as one set of changes. */
#pragma once

#include "sandbox/tree/changes/proposal.h"
#include "sandbox/tree/undo/undo_land.h"

void undo_restore_serve(void *context, struct task *task, struct message *order);

/* The rest serves such a proposal. */

/* Reports its changes to drafts, and returns how many those were. Sets its `drafted_summary`. */
size_t undo_restore_report(struct proposal *proposal);
/* Appends a sentence for the request, if it asks because a version is new to the real tree. */
void undo_restore_warn(struct buf *warning, const struct changes *changes);
/* Changes the real tree, and then the drafts. It holds the undo store if it takes back something that has landed. */
MUST_USE bool undo_restore_land(struct proposal *proposal, const struct undo_landing *landing, struct error *err);

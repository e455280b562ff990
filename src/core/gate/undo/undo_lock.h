/* Taking turns with other instances at a workspace's undo store, which is held for the length of a landing. */
#pragma once

#include "core/gate/undo/undo.h"

/* `store` is open unless `failure` is set. It is closed afterwards, and may be closed sooner. */
typedef void undo_locked(void *context, struct undo_store *store, const struct error *failure);

/* Opens the store, settles a landing whose process died, and calls `locked`: at once, or else when another instance has
 * finished. The person is told what it waits for, and an interrupt or the end of the run ends the wait. */
void undo_lock(struct run *run, undo_locked *locked, void *context);

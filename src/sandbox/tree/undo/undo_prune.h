/* Keeps a workspace's undo data within its limits. Output gives way first, then other ignored files, and only the
 * person's own files make whole steps go, oldest first. */
#pragma once

#include "sandbox/tree/undo/undo_store.h"

/* Cheap unless the store is over its size or was last pruned an hour ago. Then it also drops the data of other
 * workspaces that have been idle for longer than the limit. */
MUST_USE bool undo_prune(const struct undo_store *store, struct undo_limits limits, int64_t now_ms, struct error *err);

/* The folders that a launch may write in although its workspace is read-only. */
#pragma once

#include "core/proto/sandbox.h"
#include "sandbox/plan/plan.h"

/* Whether its writes reach the workspace at once. */
bool writable_is_direct(const struct launch *launch);
/* Creates those that are missing, and fails if the way to one holds a link or a file. */
MUST_USE bool writable_prepare(const struct layout *layout, const struct launch *launch, struct error *err);
void writable_plan(struct plan *plan, const struct layout *layout, const struct launch *launch);
/* Whether the absolute `path` is one of them. */
bool writable_is_granted(const struct layout *layout, const struct launch *launch, const char *path);

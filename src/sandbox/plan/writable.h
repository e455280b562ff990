/* The folders that a launch may write in although its workspace is read-only. */
#pragma once

#include "sandbox/plan/plan.h"
#include "sandbox/plan/setup.h"

/* Whether its writes reach the workspace at once. */
bool writable_is_direct(const struct launch *launch);
void writable_plan(struct plan *plan, const struct layout *layout, const struct launch *launch);
/* Whether the absolute `path` is one of them. */
bool writable_is_granted(const struct layout *layout, const struct launch *launch, const char *path);

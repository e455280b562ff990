/* Asks the tree worker whether a protected path has come within the reach of a job or a server. */
#pragma once

#include "core/gate/run.h"

struct inspection;

/* Starts a fresh check of the long-lived program that this action runs. If it has `passed`, the output that was read
 * before this call may be used. Otherwise the program has by then been reported as exposed, or the worker no longer has
 * its scan. */
NEVER_NULL struct inspection *inspection_start(struct run *run, int64_t action,
                                               void (*done)(void *context, bool passed), void *context);
/* Cancels an inspection whose `done` has not been called. Sets `*inspection` to NULL, and accepts NULL. */
void inspection_cancel(struct inspection **inspection);

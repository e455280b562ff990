/* Asks the tree worker whether a protected path has come within the reach of a job or a server. */
#pragma once

#include "core/gate/run.h"

struct inspection;

/* Inspects the lasting program of an action afresh. What was taken from it before this call may be used if it `passed`.
 * Otherwise it has been reported as exposed by then, or its scan is gone. */
NEVER_NULL struct inspection *inspection_start(struct run *run, int64_t action,
                                               void (*done)(void *context, bool passed), void *context);
/* Before `done`, which is then not called. Sets `*inspection` to NULL, and takes NULL. */
void inspection_cancel(struct inspection **inspection);

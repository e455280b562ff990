/* The tree worker's orders about sandboxed programs: the scan before a launch, and the inspections of one that lasts.
 */
#pragma once

#include "sandbox/tree/masks/scans.h"
#include "sandbox/tree/state.h"

extern const struct service_entry masks_orders[];

/* The scans of this worker. Each has the number of its program's action, and lasts until that action has finished. */
NEVER_NULL struct scans *masks_scans(struct tree *tree);
/* Before a harvest. If the action is a job on a mirror, what it did there moves to its overlay. */
MUST_USE bool masks_finish_job(struct tree *tree, int64_t number, bool lands, struct error *err);

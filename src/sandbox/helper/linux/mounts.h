/* Mounts that the helper makes before bwrap starts. They attach by descriptor, so no link can lead one astray, and a
 * thousand cost a tenth of what they would as arguments to bwrap. */
#pragma once

#include "sandbox/launch/plan.h"

/* Moves to a new mount namespace whose mounts do not reach the host's. */
MUST_USE bool mounts_detach(struct error *err);
/* Whether the kernel has the calls that mounts_shield needs (Linux 5.12). */
bool mounts_supported(void);
/* Puts every shield of the plan in place, or fails. */
MUST_USE bool mounts_shield(const struct plan *plan, struct error *err);

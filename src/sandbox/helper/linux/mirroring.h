/* Shows a job its mirror, in place of the work tree's overlay. */
#pragma once

#include "sandbox/plan/plan.h"

/* Call it once the masks lie on the overlay, so that the shared parts bring theirs along. The root is then built from
 * the mirror, and the rest of the overlay is not in the sandbox at all. Does nothing for a plan without a mirror. */
MUST_USE bool mirroring_apply(const struct plan *plan, struct error *err);

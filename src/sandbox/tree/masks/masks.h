/* Turns path classes into the steps by which the kernel upholds them for a command. No I/O. */
#pragma once

#include "sandbox/plan/plan.h"
#include "sandbox/plan/setup.h"
#include "sandbox/tree/masks/listing.h"

/* Masks what may not be read, under every name that it has in the workspace. Under ACCESS_DIRECT it also seals what may
 * not be written, and pins the parents of both, since a rule goes by name. */
void masks_plan(struct plan *plan, const struct listing *listing, const struct layout *layout,
                const struct launch *launch);

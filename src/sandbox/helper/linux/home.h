/* Puts the fresh home and its caches together before bwrap starts, which then binds them as one. bwrap reads the whole
 * table of mounts again for each bind, and that is the largest part of a command's start. */
#pragma once

#include "sandbox/launch/plan.h"

/* Needs a mount namespace of the helper's own. Replaces those steps of the plan with one. */
MUST_USE bool home_assemble(struct plan *plan, struct error *err);

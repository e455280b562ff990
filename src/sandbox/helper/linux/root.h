/* Puts the sandbox's root together before bwrap starts, which then binds it as one. bwrap reads the whole table of
 * mounts again for each bind, so that a root made from its arguments takes a third of a command's start. */
#pragma once

#include "sandbox/plan/plan.h"

/* Needs a mount namespace of the helper's own, with the overlays and masks in place. Gives the folder that holds the
 * root, complete but for /proc; the caller frees the name. */
MUST_USE bool root_assemble(char **folder, const struct plan *plan, struct error *err);

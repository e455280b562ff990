/* The way back from any point of a commit. It goes by what stands on disk, so it can be cut short and begun again. */
#pragma once

#include "sandbox/tree/workspace/steps.h"

/* For steps that are all staged. A path that somebody has changed since is left as it is and added to `conflicts`. If
 * that leaves old content without a place, it is saved as NAME.before-TOKEN. On success no spare name is in use. */
MUST_USE bool steps_roll_back(const struct steps *steps, struct strings *conflicts, struct error *err);

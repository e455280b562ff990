/* A layer: the folder in the run's scratch folder that takes the writes to one overlay. */
#pragma once

#include "core/base/error.h"

/* Makes the `value` of a STEP_OVERLAY over the folder `lower`. The caller frees and removes it, even on failure. */
MUST_USE bool layer_create(char **layer, const char *scratch, const char *lower, struct error *err);

/* What a renamed folder takes with it. Only the names in its step's `carried` were judged at both ends, so nothing else
 * may travel with it, on the way there or on the way back. Both functions are for a STEP_ARRIVE. */
#pragma once

#include "sandbox/tree/workspace/steps.h"

/* Whether the folder at the spare name holds all of those, each as it was seen, and nothing else. */
bool carried_is_as_seen(const struct step *step);
/* Moves all else out of the folder at `name`, to where it stood below the step's path, and appends each such path.
 * It can be cut short and repeated. Sets errno on failure. */
MUST_USE bool carried_put_out_others(const struct step *step, const char *name, struct strings *paths);

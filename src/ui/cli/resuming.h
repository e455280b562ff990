/* Settles which conversation --continue or --resume means, so that the gate can name it in the run's first event. */
#pragma once

#include "core/proto/options.h"

/* Sets `resume` to a whole id, or else sets `refusal`. Either lends the result, which may be NULL and the caller frees.
 */
char *resuming_settle(struct options *options);

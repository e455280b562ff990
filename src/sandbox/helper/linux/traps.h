/* System calls that wait until process 1 has looked at them, and then go on unchanged or fail. No control may rest on
 * this: the caller can alter its arguments after they were read. */
#pragma once

#include "sandbox/launch/reports.h"

enum { TRAPS_MAX_ATTEMPTS = 32 };

struct traps {
    int listener; /* -1 if nothing is trapped */
    struct report_detail attempts[TRAPS_MAX_ATTEMPTS];
    size_t attempt_count;
};

/* Traps the calls that the plan asks for, in the calling process and its descendants. Returns the listener, or -1 if
 * there are none or the kernel declines, as it does when a container's runtime has a listener already. */
int traps_set(const struct plan *plan);
/* Serves one call. For when the listener is readable. */
void traps_serve(struct traps *traps);

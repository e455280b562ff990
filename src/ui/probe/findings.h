/* The reply of holdfast-probe: an object that has, under the id of each boundary that was probed, its `probes` or a
 * `failure`, and perhaps what it `lacks` on this system. */
#pragma once

#include "core/base/json.h"

/* An attempt that a guard should refuse, and the same attempt without the guard. */
struct finding {
    const char *boundary;
    const char *name;
    const char *attempt; /* what was tried, in words */
    bool refused;
    bool control_passed;
};

/* The format gives what was observed. */
PRINTF_LIKE(3, 4) void findings_add(cJSON *findings, struct finding finding, const char *format, ...);
/* The boundary's probes could not be made. */
void findings_fail(cJSON *findings, const char *boundary, const struct error *failure);
/* This system cannot enforce a part of the boundary, which was therefore not tried. */
void findings_add_lack(cJSON *findings, const char *boundary, const char *who, const char *lack);

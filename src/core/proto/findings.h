/* What probes found, as the launcher and holdfast-probe report it: an object that has a member for each boundary. A
 * boundary first collects its `probes`, or a `failure`. findings_conclude then adds what its `boundary` event says. */
#pragma once

#include "core/base/json.h"
#include "core/proto/names.h"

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

struct boundary_terms {
    const char *id;
    const char *mechanism;
    enum boundary_status unproven; /* if a probe could not be made, or its control failed */
    enum boundary_status unprobed; /* if nothing was tried, for this `reason`. It is never `enforced`. */
    const char *reason;
    const char *lacks; /* unless NULL, these words make it `reduced` at best */
};

/* The status that a boundary's probes justify. Appends what was seen to `words`. */
enum boundary_status findings_weigh(struct buf *words, const cJSON *findings, const struct boundary_terms *terms);
/* Gives the boundary its `id`, `status`, `mechanism` and `probe`. Where its feature is `stopped` because another probe
 * failed, it gets no credit for its own. */
void findings_conclude(cJSON *findings, const struct boundary_terms *terms, bool stopped);

/* The trust report: the policy, what the probes found, and the known gaps, as one JSON value. docs/trust.md lists its
 * fields. */
#pragma once

#include "core/gate/state.h"

/* Probes every boundary, turning the loop until that is over. The caller owns the result. */
NEVER_NULL cJSON *trust_report(struct run *run);

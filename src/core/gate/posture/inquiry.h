/* The answers to `trust`, `evidence export` and `policy explain`: plain data, which docs/protocol.md lists and the
 * client puts into words. These commands start no run, so both functions turn the loop while they wait. */
#pragma once

#include "core/gate/run.h"

/* Probes every boundary. */
MUST_USE bool inquiry_trust(cJSON *answer, struct run *run, struct error *err);
/* The operands are `read`, `write`, `command`, `host` or `tool`, and a value. A host comes as a URL. */
MUST_USE bool inquiry_explain(cJSON *answer, struct run *run, struct error *err);

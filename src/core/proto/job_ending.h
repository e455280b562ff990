/* Puts into words how a background job ended, from the facts that the gate sends to the agent and the ui. */
#pragma once

#include "core/base/json.h"

/* Appends what completes "Job 1 ...", with its full stop. */
void job_ending_write(struct buf *out, const cJSON *ending);
/* Whether it ended by itself, with a status other than 0. `ending` may be NULL. */
bool job_ending_is_failure(const cJSON *ending);

/* The run's tokens and cost, from the usage that the agent passes on. */
#pragma once

#include "core/gate/state.h"

/* Counts a `usage` event, and adds to it the cost and the context window where they are known. */
void spending_count(struct gate *gate, cJSON *usage);
/* Adds the run's totals. */
void spending_describe(const struct gate *gate, cJSON *usage);

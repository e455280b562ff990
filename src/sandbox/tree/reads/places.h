/* The queries that tell the gate what a path stands for, so that it can be judged. */
#pragma once

#include "sandbox/tree/state.h"

extern const struct service_entry places_orders[];

/* The orders that set the worker up: they open the workspace and bring the policy. */
#pragma once

#include "sandbox/tree/state.h"

extern const struct service_entry setup_orders[];

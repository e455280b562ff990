/* The orders that change the workspace, or prepare to. */
#pragma once

#include "sandbox/tree/state.h"

extern const struct service_entry changes_orders[];

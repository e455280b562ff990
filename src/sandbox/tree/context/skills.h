/* Finds the skills and their files: the project's, which are workspace files like any other, and the person's own. */
#pragma once

#include "sandbox/tree/state.h"

extern const struct service_entry skills_orders[];

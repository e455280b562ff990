/* The gate's listeners on the sandbox's loopback. They are made in here and served out there, which is the only way
 * that bytes cross the network namespace. */
#pragma once

#include "sandbox/plan/plan.h"

/* Hands the gate those that the plan asks for, and names the proxy in the plan's environment. */
MUST_USE bool listeners_open(struct plan *plan, struct error *err);

/* A plan as bwrap's command line. */
#pragma once

#include "sandbox/launch/plan.h"

/* Replaces this process with bwrap, and returns only on failure. Unless the holder's namespaces were `joined`, bwrap
 * also makes the network namespace and the shields. */
MUST_USE bool bubblewrap_become(const struct plan *plan, bool joined, struct error *err);

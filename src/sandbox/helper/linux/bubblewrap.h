/* A plan as bwrap's command line. */
#pragma once

#include "sandbox/plan/plan.h"

/* Replaces this process with bwrap, and returns only on failure. `root` is NULL where the holder's namespaces could not
 * be joined; bwrap then also makes the network namespace, the root and the masks. */
MUST_USE bool bubblewrap_become(const struct plan *plan, const char *root, struct error *err);

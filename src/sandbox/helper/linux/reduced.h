/* The reduced tier's stand-ins for what namespaces give: a private folder as home and for temporary files, and a
 * process that adopts every orphan of the command and ends them all. */
#pragma once

#include "sandbox/plan/plan.h"

/* As init_run, on the host's own tree. */
MUST_USE bool reduced_run(int *status, struct plan *plan, struct error *err);

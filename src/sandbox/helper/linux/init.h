/* Process 1 of a sandbox. The kernel lets nothing inside stop or kill it, and kills everything inside when it exits.
 * The reduced tier runs the same code as an ordinary process; see reduced.h. */
#pragma once

#include "sandbox/plan/plan.h"

/* Starts the plan's program. Returns when that has ended, or the gate has said stop, or has gone. */
MUST_USE bool init_run(int *status, struct plan *plan, struct error *err);

/* Starts the plan's program under Landlock and seccomp. The caller stays outside both, so that the program cannot reach
 * into it and it can serve the program's traps. */
#pragma once

#include "sandbox/plan/plan.h"

#include <sys/types.h>

/* `listener` is for struct traps. It may be -1, and is the caller's to close even on failure. */
MUST_USE bool program_start(pid_t *pid, int *listener, const struct plan *plan, struct error *err);

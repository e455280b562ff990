/* Gathers what a run needs (config, workspace, policy, logs, sandbox) and lets go of it afterwards. */
#pragma once

#include "core/gate/state.h"

/* On success the ui has its `hello` and the run has its `run_start`. */
MUST_USE bool startup_open(struct gate *gate, struct error *err);
/* Takes a gate in whatever state startup_open left it. */
void startup_close(struct gate *gate);

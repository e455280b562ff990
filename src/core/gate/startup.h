/* Gathers what a run needs (config, workspace, policy, logs, sandbox) and lets go of it afterwards. */
#pragma once

#include "core/gate/state.h"

/* The part of startup_open that judging needs: config, workspace and policy. */
MUST_USE bool startup_load(struct gate *gate, struct error *err);
/* On success the ui has its `hello` and the run has its `run_start`. */
MUST_USE bool startup_open(struct gate *gate, struct error *err);
/* All that probes need, and no endpoint, log or run. */
MUST_USE bool startup_open_for_probes(struct gate *gate, struct error *err);
/* Takes a gate in whatever state either left it. */
void startup_close(struct gate *gate);

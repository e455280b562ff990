/* Sets up what a run needs (config, workspace, policy, logs, sandbox), and frees it afterwards. */
#pragma once

#include "core/gate/run.h"

/* A run that has only its event stream and its list of actions. Both arguments are lent. */
NEVER_NULL struct run *startup_new(const struct options *options, const struct strings *arguments, struct loop *loop);
/* The part of startup_open that judging needs: config, workspace and policy. */
MUST_USE bool startup_load(struct run *run, struct error *err);
/* On success the ui has its `hello` and the run has its `run_start`. */
MUST_USE bool startup_open(struct run *run, struct error *err);
/* Sets up what probes need, but no endpoint and no log, and starts no run. */
MUST_USE bool startup_open_for_probes(struct run *run, struct error *err);
/* Frees the run, however far the functions above got. */
void startup_close(struct run *run);

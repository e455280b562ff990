/* Starts one program on any backend: completes its plan, and hands that to the supervisor. */
#pragma once

#include "sandbox/launch/planner.h"
#include "sandbox/launch/supervisor.h"

/* `holder` is -1 where there are no namespaces. */
struct process *command_launch(const struct launch_request *command, struct planner *planner,
                               struct supervisor *supervisor, int holder, struct error *err);
/* Words an error as a sandbox that could not be set up. */
void command_explain(struct error *err);

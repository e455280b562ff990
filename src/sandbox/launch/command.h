/* One command on any backend: its plan, its process, and what it changed. */
#pragma once

#include "sandbox/launch/planner.h"
#include "sandbox/launch/supervisor.h"

/* All lent. */
struct command_site {
    struct planner *planner;
    struct supervisor *supervisor;
    int holder; /* -1 where there are no namespaces */
};

struct process *command_launch(const struct command_site *site, const struct launch *launch,
                               const struct process_handlers *handlers, void *context, struct error *err);
/* For `exposed` and `lost_folder` in the sandbox's table. */
char *command_exposed(struct process *process);
const char *command_lost_folder(struct process *process);
/* Words an error as a sandbox that could not be set up. */
void command_explain(struct error *err);

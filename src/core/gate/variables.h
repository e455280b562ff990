/* Prepares the environment variables that the gate passes to workers. Workers start throughout a run, also after
 * commands have written to the workspace, so no variable may make them load anything from there. */
#pragma once

#include "core/gate/run.h"

/* For start-up, before any command. Takes what is within a sandbox's reach out of the gate's own variables, as
 * core/store/safe_variables.h describes. If any changes, it calls `changed` to stop the workers that have the old
 * values. */
MUST_USE bool variables_make_safe(struct run *run, void (*changed)(struct run *run), struct error *err);
/* Appends the environment of a worker that uses the network: the company proxy, the certificate authorities, and what
 * the loader, the resolver and the TLS library are told to use. */
void variables_list_for_network(struct strings *environment);

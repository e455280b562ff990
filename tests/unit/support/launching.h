/* Does in one process what the gate has the tree worker and the launcher do: scans, and then launches. */
#pragma once

#include "sandbox/launch/supervisor.h"
#include "sandbox/tree/masks/scans.h"

/* `command` has no masks yet. The scan gets `number`. */
struct process *launching_start(struct scans *scans, int64_t number, const struct sandbox_setup *setup,
                                struct sandbox *sandbox, struct launch_request command, struct error *err);

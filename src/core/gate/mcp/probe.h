/* The probe of the `mcp` boundary: a gate of its own is given a made-up remote server, which is a listener of ours. No
 * server of the person's is started. */
#pragma once

#include "core/gate/state.h"

/* `done` comes from the loop. */
void mcp_probe_start(struct run *run, probes_done *done, void *context);
/* `done` is not called. */
void mcp_probe_cancel(struct run *run);

/* The roster is the list of a run's declared MCP servers. This module loads it, and starts and ends the servers. */
#pragma once

#include "core/gate/run.h"

/* Copies what the store found declared. Without this call the run has no server. */
void mcp_roster_declare(struct run *run, const cJSON *facts);
/* Lends `servers`, `warnings` and `list`, as they were when the run began. */
const cJSON *mcp_roster_facts(const struct run *run);
/* Tells the person what was left out of .mcp.json. */
void mcp_roster_warn(struct run *run);
/* For start-up: starts each server that policy permits and the person has approved. It waits for the store alone. */
void mcp_roster_open(struct run *run);
/* Has the store read each pin again, starts the servers that may now start, and offers the tools that are now
 * pinned. */
void mcp_roster_admit(struct run *run);
/* Ends the servers. Call it once every action has been stopped, and before the gate waits for the last of them. */
void mcp_roster_close(struct run *run);
void mcp_roster_free(struct run *run);

/* The MCP servers of this run: which are started, which of their tools the model is offered, and their restarts. */
#pragma once

#include "core/gate/mcp/connection.h"

/* Starts each server that policy permits and the person has approved, and waits for none. */
void mcp_roster_open(struct run *run);
/* Ends the servers. Call it before the gate waits for its last actions. */
void mcp_roster_close(struct run *run);
/* After an approval: reads the pins again, starts what may now start, and offers what is now pinned. */
void mcp_roster_refresh(struct run *run);
/* Lent until the loop turns. NULL if that server was not started. */
const struct mcp_status *mcp_roster_status(const struct run *run, const char *name);

/* The agent's `mcp_tools`. It waits a short while for servers that are starting. */
void mcp_roster_serve_tools(struct request *request);

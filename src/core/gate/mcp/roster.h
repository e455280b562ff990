/* The MCP servers of this run: which are started, which of their tools the model is offered, and their restarts. */
#pragma once

#include "core/gate/mcp/connection.h"

/* Starts each server that policy permits and the person has approved, and waits for none. */
void mcp_roster_open(struct gate *gate);
/* Ends the servers. Call it before the gate waits for its last actions. */
void mcp_roster_close(struct gate *gate);
/* After an approval: reads the pins again, starts what may now start, and offers what is now pinned. */
void mcp_roster_refresh(struct gate *gate);
/* Lent until the loop turns. NULL if that server was not started. */
const struct mcp_status *mcp_roster_status(const struct gate *gate, const char *name);

/* The agent's `mcp_tools`. It waits a short while for servers that are starting. */
void mcp_roster_serve_tools(struct gate *gate);
/* Ends that wait. */
void mcp_roster_interrupt(struct gate *gate);

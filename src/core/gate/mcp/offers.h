/* The list of MCP tools that an agent may offer to the model. */
#pragma once

#include "core/gate/agent.h"

/* The agent's `mcp_tools`. It waits a short while for servers that are starting. */
void mcp_offers_serve(struct request *request);

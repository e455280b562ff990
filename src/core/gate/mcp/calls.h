/* What an agent may ask about MCP tools: their list, and a call, which is an action. Calls to one server take turns. */
#pragma once

#include "core/gate/agent.h"

/* The agent's `mcp_tools`. It waits a short while for servers that are starting. */
void mcp_calls_serve_tools(struct request *request);
/* The agent's `mcp_call`, of the tool that the call under way names. */
void mcp_calls_serve(struct request *request);

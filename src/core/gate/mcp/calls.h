/* Serves an agent's requests to list MCP tools and to call one. Each call is an action. A server gets one call at a
 * time. */
#pragma once

#include "core/gate/agent.h"

/* The agent's `mcp_tools`. It waits a short while for servers that are starting. */
void mcp_calls_serve_tools(struct request *request);
/* The agent's `mcp_call`, of the tool that the call under way names. */
void mcp_calls_serve(struct request *request);

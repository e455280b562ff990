/* A call of an MCP tool, as an action. Calls to one server take turns. */
#pragma once

#include "core/gate/agent.h"

/* The agent's `mcp_call`, of the tool that the call under way names. */
void mcp_calls_serve(struct request *request);

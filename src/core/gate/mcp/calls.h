/* Calls of MCP tools: what policy and grants say of one, and the action that makes it. */
#pragma once

#include "core/gate/state.h"

/* The agent's `mcp_call`, of the tool that the call under way names. */
void mcp_calls_serve(struct request *request);

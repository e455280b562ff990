/* Calls of MCP tools: what policy and grants say of one, and the action that makes it. */
#pragma once

#include "core/gate/action.h"

/* The agent's `mcp_call`, of the tool that the call under way names. */
void mcp_calls_serve(struct gate *gate, struct message *request);
/* `mcp.allow`, and `tools.deny` for the tool's name as the server spells it. */
MUST_USE bool mcp_calls_permitted(const struct gate *gate, const char *server, const char *tool, struct ruling *why);
struct judgement mcp_calls_judge(const struct gate *gate, const struct effect *effect);

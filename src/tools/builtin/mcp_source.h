/* The tools of MCP servers, as the agent sees them: definitions become offers, and results become text. */
#pragma once

#include "tools/agent/tool.h"

extern const struct tool_source mcp_tool_source;

/* Appends a validated result of `tools/call` as text, with its middle left out if it is long. */
void mcp_result_write(struct buf *out, struct view result);

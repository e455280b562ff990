/* Learns which MCP servers the person's config and the workspace's .mcp.json declare. A confined process reads each of
 * the two, so the gate parses neither, and a repository's text never meets the person's own entries. */
#pragma once

#include "core/gate/run.h"

/* For start-up, since it waits. It starts no process for a file that is missing. Nothing in the workspace can make it
 * fail. The roster gets the servers. */
MUST_USE bool mcp_declared_load(struct run *run, struct error *err);

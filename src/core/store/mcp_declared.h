/* Learns which MCP servers the person's config and the workspace's .mcp.json declare. A confined process reads each of
 * the two, so the store parses neither, and a repository's text never meets the person's own entries. */
#pragma once

#include "core/store/mcp_servers.h"
#include "core/store/query.h"

/* It starts no process for a file that is missing. Nothing in the workspace can make it fail. Free `servers` whatever
 * the result. */
MUST_USE bool mcp_declared_load(struct mcp_servers *servers, const struct query *query, const char *root,
                                struct error *err);

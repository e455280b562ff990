/* Each MCP server's state, confinement and pin, as every client is told them. Nothing here starts a server. */
#pragma once

#include "core/gate/mcp/standing.h"

/* A new object with the fields of an `mcp_server` event. */
NEVER_NULL cJSON *mcp_overview_of(const struct run *run, const struct mcp_server *server);
/* A new object: `servers` and `warnings`. */
NEVER_NULL cJSON *mcp_overview(const struct run *run);
/* Tells the person what was left out of .mcp.json. */
void mcp_overview_warn(struct run *run);
/* Call it whenever a server's state, list or pin has changed, and once for each that is not started. Tells the person
 * what is withheld, and lets an approval that waits for the list go on. */
void mcp_overview_announce(struct run *run, const char *name);
/* The answer to /mcp. */
void mcp_overview_send_menu(struct run *run);
/* The name in a tool's definition. The caller frees it. */
NEVER_NULL char *mcp_overview_tool_name(const char *definition);

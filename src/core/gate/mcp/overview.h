/* An MCP server's state, confinement and pin, as every client is told them. Nothing here starts a server. */
#pragma once

#include "core/gate/mcp/member.h"

/* Adds the fields of an `mcp_server` event. */
void mcp_overview_describe(cJSON *json, const struct mcp_member *member);
/* Call it whenever a server's state, list or pin has changed, and once for each that is not started. It also tells the
 * person what is withheld. */
void mcp_overview_announce(struct mcp_member *member);
/* Gives each warning once, and only so many about one server. With a `rule`, also records a refusal of the server, or
 * of `tool` unless that is NULL. Takes `text`. */
void mcp_overview_warn(struct mcp_member *member, char *text, const char *tool, const char *layer, const char *rule);

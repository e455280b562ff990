/* One member of `mcpServers`, in the spellings that other clients have made common. The gate does not link this:
 * holdfast-mcp reads entries for the store, and `holdfast mcp add` checks the one that it makes. */
#pragma once

#include "core/store/mcp_servers.h"

/* Free `server` whatever the result. */
MUST_USE bool mcp_entry_parse(struct mcp_server *server, const char *name, const cJSON *entry, bool from_repository,
                              struct error *err);
/* A new object, which mcp_servers_add reads. */
NEVER_NULL cJSON *mcp_entry_describe(const struct mcp_server *server);

/* What the person approved of an MCP server: its launch, and each tool's definition. One private file a server, below
 * the state folder; a repository's servers have theirs for each workspace. */
#pragma once

#include "core/base/digest.h"
#include "core/store/folders.h"
#include "core/store/mcp_servers.h"

/* Zero is valid, and approves nothing. */
struct mcp_pin {
    struct digest launch;
    char *launch_text;          /* as mcp_launch_write gave it */
    bool listed;                /* its tools have been approved too, even if there are none */
    struct strings definitions; /* as mcp_definition_write gave them */
};

#define AUTO_MCP_PIN CLEANUP(mcp_pin_free)

/* All that a server is started or called with, unexpanded, as lines that differ whenever that does. */
void mcp_launch_write(struct buf *out, const struct mcp_server *server);
struct digest mcp_launch_hash(const struct mcp_server *server);
/* A tool's validated JSON with sorted keys, a member a line, and hidden characters escaped. Numbers stay as written. */
void mcp_definition_write(struct buf *out, struct view definition);

/* No pin is no error: it leaves `pin` empty. So does a failure. */
MUST_USE bool mcp_pin_load(struct mcp_pin *pin, const struct folders *folders, const char *workspace,
                           const struct mcp_server *server, struct error *err);
MUST_USE bool mcp_pin_save(const struct mcp_pin *pin, const struct folders *folders, const char *workspace,
                           const struct mcp_server *server, struct error *err);
MUST_USE bool mcp_pin_remove(const struct folders *folders, const char *workspace, const struct mcp_server *server,
                             struct error *err);
void mcp_pin_free(struct mcp_pin *pin);

/* Covers the launch and every definition. */
struct digest mcp_pin_hash(const struct mcp_pin *pin);

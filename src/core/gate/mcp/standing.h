/* Whether a declared MCP server may run: policy first, then the person's pin. Only then are its variables expanded. */
#pragma once

#include "core/gate/run.h"
#include "core/store/mcp_pins.h"

enum mcp_standing {
    MCP_BLOCKED, /* by policy */
    MCP_DISABLED,
    MCP_UNAPPROVED,
    MCP_CHANGED, /* its launch is not the one that was approved */
    MCP_APPROVED,
};

/* The command with which the person reviews it. The caller frees it. */
NEVER_NULL char *mcp_standing_remedy(const struct run *run, const struct mcp_server *server);
/* Reads the pin anew. Unless the server is approved, `why` says what is wrong and what to do; it may be NULL. */
enum mcp_standing mcp_standing_of(struct mcp_pin *pin, const struct run *run, const struct mcp_server *server,
                                  struct error *why);
/* For a server that is approved. Fills `ready` with a copy that has its variables expanded, and masks the credentials
 * among them from then on. Free `ready` whatever the result. */
MUST_USE bool mcp_standing_expand(struct mcp_server *ready, struct run *run, const struct mcp_server *server,
                                  struct error *err);

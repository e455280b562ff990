/* References to variables in an MCP server's config: ${V}, ${V:-default}, ${env:V} and ${workspaceFolder}. A bare $V
 * is text, and what a reference gives is not expanded again. */
#pragma once

#include "core/store/credentials.h"
#include "core/store/mcp_servers.h"

/* Neither of these reads a variable. */
MUST_USE bool mcp_references_check(const char *text, struct error *err);
/* Appends the names of the person's variables that the server would be given, sorted. */
void mcp_references_list(struct strings *names, const struct mcp_server *server);

struct mcp_expansion {
    const struct config *config;
    const char *workspace;
    credential_found *secret; /* told of each value that is, by its name or place, a credential */
    void *context;
};

/* Fills `ready` with an expanded copy; free it whatever the result. Fails on a variable that is not set, on a result
 * that is no URL or header, and on a provider's key or a proxy's password that a repository's server asks for. */
MUST_USE bool mcp_expand(struct mcp_server *ready, const struct mcp_server *server, const struct mcp_expansion *with,
                         struct error *err);

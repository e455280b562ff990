/* References to variables in an MCP server's config: ${V}, ${V:-default}, ${env:V} and ${workspaceFolder}. A bare $V
 * is text, and what a reference gives is not expanded again. */
#pragma once

#include "core/store/credentials.h"
#include "core/store/mcp_servers.h"

struct mcp_reference {
    struct view before; /* the text up to it */
    struct view name;   /* empty if it is malformed */
    struct view fallback;
    bool has_fallback;
};

/* Moves `rest` past the next reference. False if there is none. It reads no variable, nor does the next function. */
bool mcp_reference_next(struct mcp_reference *reference, struct view *rest);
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

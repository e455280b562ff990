/* Approving an MCP server, in two actions that always ask: first its launch, and then, once it has been started and
 * has listed them, its tools. What is pinned is the copy that was shown, whatever the server says meanwhile. */
#pragma once

#include "core/gate/state.h"

/* One at a time. A headless run ends with it. */
void mcp_review_begin(struct run *run, const struct mcp_server *server);
bool mcp_review_concerns(const struct run *run, const struct mcp_server *server);
/* A server's state has changed. */
void mcp_review_wake(struct run *run);
/* Call it once no action is left. */
void mcp_review_free(struct run *run);

/* Approving an MCP server, in two actions that always ask: first its launch, and then, once it has been started and
 * has listed them, its tools. What is pinned is the copy that was shown, whatever the server says meanwhile. */
#pragma once

#include "core/gate/judge.h"

struct judgement mcp_review_judge(const struct gate *gate, const struct effect *effect);
/* One at a time. A headless run ends with it. */
void mcp_review_begin(struct gate *gate, const struct mcp_server *server);
bool mcp_review_concerns(const struct gate *gate, const struct mcp_server *server);
/* A server's state has changed. */
void mcp_review_wake(struct gate *gate);
/* Call it once no action is left. */
void mcp_review_free(struct gate *gate);

/* Approving an MCP server, in two actions that always ask: first its launch, and then, once it has been started and
 * has listed them, its tools. What is pinned is the copy that was shown, whatever the server says meanwhile. */
#pragma once

#include "core/gate/mcp/member.h"

/* One at a time, since the person answers. A headless run ends with it. */
void mcp_review_begin(struct mcp_member *member);
/* A new `mcp_pin` event about a server, without the members that only an approval has. `action` may be NULL. */
NEVER_NULL cJSON *mcp_review_event(const struct action *action, const char *name, bool from_repository,
                                   const char *change, const char *launch);

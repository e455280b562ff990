/* Makes the HTTP requests that a remote MCP server's worker asks for. Each goes to that server's URL with its
 * configured headers. Each is an action, so the policy applies, but an interrupt does not stop it. */
#pragma once

#include "core/gate/mcp/link.h"

/* Serves one of the worker's reports. False means that the worker broke the protocol. */
MUST_USE bool mcp_remote_serve(struct mcp_member *member, struct message *report);
/* Stops the link's requests, except those that expect no answer, and ends the session. */
void mcp_remote_close(struct mcp_member *member);

/* Makes the HTTP requests that a remote server's worker asks for. Each goes to that server's URL, with its configured
 * headers, as a lasting action: policy applies, and an interrupt spares it. */
#pragma once

#include "core/gate/run.h"
#include "core/gate/worker.h"
#include "core/store/mcp_servers.h"

struct mcp_remote;

/* `server` is expanded. Responses are sent about `order`. Both are lent until the close. */
NEVER_NULL struct mcp_remote *mcp_remote_open(struct run *run, const struct mcp_server *server, struct order *order);
/* Serves one of the worker's reports. `call` is the action of the tool call under way, or NULL. False means that the
 * worker broke the protocol. */
MUST_USE bool mcp_remote_serve(struct mcp_remote *remote, struct message *report, const struct action *call);
/* Stops the requests but for those that await no answer, and ends the session. Sets `*remote` to NULL, and takes NULL.
 */
void mcp_remote_close(struct mcp_remote **remote);
/* Puts an error in a message for a worker. It is masked, since it may quote a URL or a command with a credential. */
void mcp_remote_set_error(cJSON *message, const struct run *run, const struct error *failure);

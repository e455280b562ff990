/* One live MCP server, on either transport and in either era of the protocol. It knows nothing of pins or grants:
 * whoever opens one has checked that the server may be started, and whoever calls a tool that it may be called.
 *
 * Its process or its requests are lasting actions, so policy applies and an interrupt spares them. */
#pragma once

#include "core/gate/state.h"

struct mcp_server;
struct mcp_connection;

enum mcp_state {
    MCP_STARTING, /* or listing its tools again */
    MCP_READY,
    MCP_FAILED, /* for good: close it, and open another */
};

struct mcp_status {
    enum mcp_state state;
    struct error failure; /* in MCP_FAILED */
    char revision[16];    /* of the protocol, once agreed */
    struct strings
        definitions; /* each tool's validated JSON object, as the server last listed it, with secrets masked */
};

/* Comes from the loop, never from within a function here, and may call any of them. */
typedef void mcp_changed(void *context);
/* `result` is a validated JSON object, unmasked, unless `failure` is set. It comes as `mcp_changed` does. */
typedef void mcp_answered(void *context, struct view result, const struct error *failure);

/* Starts the server and lists its tools. `server` has its variables expanded, and is lent until the close. `changed`
 * follows this, and each change of state. */
NEVER_NULL struct mcp_connection *mcp_connection_open(struct run *run, const struct mcp_server *server,
                                                      mcp_changed *changed, void *context);
/* Calls nothing back. What is left of the server winds down among the gate's actions. Takes NULL. */
void mcp_connection_close(struct mcp_connection *connection);
NEVER_NULL const struct mcp_status *mcp_connection_status(const struct mcp_connection *connection);

/* One call at a time, in MCP_READY, of the tool with this definition. `arguments` is a validated JSON object, and
 * `parent` the number of the action that allows the call. */
void mcp_connection_call(struct mcp_connection *connection, struct view definition, struct view arguments,
                         int64_t parent, mcp_answered *answered, void *context);
/* Tells the server. `answered` is not called. */
void mcp_connection_cancel(struct mcp_connection *connection);

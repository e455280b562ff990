/* What connection.c, which sends and routes, shares with methods.c, which knows what each answer means. */
#pragma once

#include "tools/mcp/connection.h"
#include "tools/mcp/rpc.h"
#include "tools/mcp/transport.h"

/* `answer` is a result or an error; if none came, it is NULL and `failure` says why. */
typedef void mcp_step(struct mcp_connection *connection, const struct mcp_message *answer, const struct error *failure);

struct mcp_connection {
    struct mcp_setup *setup;
    struct mcp_transport *transport; /* NULL once the connection has failed */
    char revision[16];               /* of the protocol, once agreed */
    struct buf quote; /* the server's words that belong after an error; the gate masks them before it cuts them */
    bool quotes_log;  /* they are the end of its log, and not what it sent in place of a message */
    bool heard;       /* the server has sent a message */

    int64_t tickets;
    int64_t awaited; /* the one request under way, or 0 */
    mcp_step *step;
    struct watch *deadline;
    int64_t limit_ms;
    int http_status; /* of the request that has just ended without an answer */

    int discoveries;
    bool greeted;   /* `initialize` has been tried */
    bool redialled; /* a second process has been started, which was sent nothing before that */
    bool announces; /* it says when its tools change */
    int64_t stream; /* the ticket of the stream on which it does, or 0 */
    bool stale;
    int relistings; /* since the last call */
    struct watch *relisting;
    bool ready;           /* the gate has the latest list of tools */
    int64_t listings;     /* how many lists it has been given */
    struct strings pages; /* the tools of the listing under way, each as the gate gets it */
    size_t page_count;
    size_t page_bytes;

    struct task *caller; /* the gate's order for the call under way, or NULL */
    int64_t parent;
    struct buf call; /* its name and arguments, as members */
    struct strings call_headers;
    int rounds;
};

static inline bool mcp_is_stateless(const struct mcp_connection *connection)
{
    return string_equal(connection->revision, MCP_STATELESS_REVISION);
}

/* Replaces the transport, and with it the process or the session. */
void mcp_connection_dial(struct mcp_connection *connection);
/* Returns the ticket. A NULL `method` opens HTTP's own stream. */
int64_t mcp_connection_send(struct mcp_connection *connection, enum mcp_dispatch dispatch, const char *method,
                            struct view members);
void mcp_connection_await(struct mcp_connection *connection, int64_t ticket, int64_t limit_ms, mcp_step *step);
/* Stops waiting. Unless it was `answered`, closes its stream. */
void mcp_connection_forget(struct mcp_connection *connection, bool answered);
/* Ends the connection for good. The gate fails a call that is under way. */
void mcp_connection_fail(struct mcp_connection *connection, const struct error *failure);

void mcp_methods_begin(struct mcp_connection *connection);
/* Lists the tools again if they have changed and nothing else is under way. */
void mcp_methods_catch_up(struct mcp_connection *connection);

/* Manages one connection to an MCP server: the worker that speaks the protocol, and the server's program or HTTP
 * requests. The gate learns how to start a server only after holdfast-store has found it approved. */
#pragma once

#include "core/gate/mcp/member.h"

/* `result` is a validated JSON object, unmasked. With neither that nor `failure`, the server's list had changed, and
 * the call was not sent. */
typedef void mcp_answered(void *context, struct view result, const struct error *failure);

/* Only link.c changes it, except for the members that program.c and remote.c keep here. */
struct mcp_link {
    struct worker *worker;
    struct order *connection; /* NULL once it has had its reply */
    struct watch *backstop;
    int64_t listings;

    struct mcp_program *program;
    int launches;
    struct mcp_post *posts;
    size_t post_count;
    struct message last; /* the request that ends a remote session; it has no `method` while there is none */

    struct mcp_held *held;
    size_t held_count;
    struct inspection *inspection;
    struct watch *release;

    const struct action *call;
    struct order *call_order;
    mcp_answered *answered;
};

/* Has the store compare the server and its tools with its pin. With `to_start`, a server that is approved and is not
 * running is then started. */
void mcp_link_assess(struct mcp_member *member, bool to_start);
/* Starts a server that has its launch and is not running, and has its tools listed. Each later change is announced. */
void mcp_link_open(struct mcp_member *member);
/* Closes the connection without calling any handler. The server's remaining actions finish by themselves. */
void mcp_link_close(struct mcp_member *member);
/* Makes the call that the action's permit allows, in MCP_READY and with no other call under way. `answered` comes from
 * the loop, and gets the action's owner. */
void mcp_link_call(struct mcp_member *member, const struct action *call, const char *definition,
                   mcp_answered *answered);
/* Tells the server that the call is cancelled. `answered` is not called. */
void mcp_link_cancel(struct mcp_member *member);

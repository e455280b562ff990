/* The gate's end of one connection to an MCP server: the worker that speaks the protocol, and the server's program or
 * requests. It knows nothing of pins or grants: whoever opens one has checked that the server may be started. */
#pragma once

#include "core/gate/run.h"
#include "core/store/mcp_servers.h"

struct mcp_link;

enum mcp_state {
    MCP_STARTING, /* or listing its tools again */
    MCP_READY,
    MCP_FAILED, /* for good: close it, and open another */
};

/* A tool as its server lists it, with secrets masked. */
struct mcp_tool {
    char *name;
    char *definition; /* a validated JSON object */
    char *text;       /* as mcp_definition_write gives it */
    char *flaw;       /* why it cannot be offered, or NULL */
    char *label;      /* the model's name for it; NULL unless it is offered */
};

/* Zero is valid. The tools outlast a failure of their server, so that the model's list is stable. */
struct mcp_status {
    enum mcp_state state;
    struct error failure; /* in MCP_FAILED */
    struct mcp_tool *tools;
    size_t count;
};

/* `result` is a validated JSON object, unmasked. With neither that nor `failure`, the server's list had changed, and
 * the call was not sent. */
typedef void mcp_answered(void *context, struct view result, const struct error *failure);

/* Starts the server and lists its tools. `server` is expanded; it and `status` are lent until the close. `changed`
 * comes from the loop after each change to `status`, and must not close the link. */
NEVER_NULL struct mcp_link *mcp_link_open(struct run *run, const struct mcp_server *server, struct mcp_status *status,
                                          loop_callback *changed, void *context);
/* Calls nothing back. What is left of the server winds down among the gate's actions. Takes NULL. */
void mcp_link_close(struct mcp_link *link);
void mcp_status_free(struct mcp_status *status);

/* Makes the call that the action's permit allows, in MCP_READY. False if another call is under way. `answered` comes
 * from the loop, and gets the action's owner. */
MUST_USE bool mcp_link_call(struct mcp_link *link, const struct action *call, const char *definition,
                            mcp_answered *answered);
/* Tells the server. `answered` is not called. */
void mcp_link_cancel(struct mcp_link *link);

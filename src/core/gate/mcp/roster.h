/* The MCP servers of a run: which are declared, which are started, and which of their tools the model is offered. */
#pragma once

#include "core/gate/run.h"
#include "core/store/mcp_servers.h"

struct mcp_member;

/* Takes what `servers` holds. Call it once, before the others; without it the run has no server. */
void mcp_roster_declare(struct run *run, struct mcp_servers *servers);
/* Lends them as they were declared when the run began. */
NEVER_NULL const struct mcp_servers *mcp_roster_servers(const struct run *run);
/* A new object: `servers`, each as in an `mcp_server` event, and `warnings`. */
NEVER_NULL cJSON *mcp_roster_describe(const struct run *run);
/* Tells the person what was left out of .mcp.json. */
void mcp_roster_warn(struct run *run);
/* Starts each server that policy permits and the person has approved, and waits for none. */
void mcp_roster_open(struct run *run);
/* Ends the servers. Call it once every action has been stopped, and before the gate waits for the last of them. */
void mcp_roster_close(struct run *run);
void mcp_roster_free(struct run *run);

/* The rest is for this folder. */

/* Whoever waits for a server. Set `wake` and `context`, and zero the rest. */
struct mcp_waiter {
    loop_callback *wake; /* after a change to any server, from the loop; and a last time when the roster is closed */
    void *context;
    struct mcp_waiter *next;
    struct watch *timer;
};

/* They are woken in the order in which they began to wait. */
void mcp_roster_wait(struct run *run, struct mcp_waiter *waiter);
/* Also takes one that is not waiting. */
void mcp_roster_forget(struct run *run, struct mcp_waiter *waiter);
void mcp_roster_wake(struct run *run);

/* NULL past the last. */
struct mcp_member *mcp_roster_member(const struct run *run, size_t index);
/* The name that the model sees, in the characters and length that every API takes. The caller frees it. */
NEVER_NULL char *mcp_roster_label(const char *server, const char *tool);
/* The offered tool with this label, or NULL. Lent until the loop turns. */
const struct mcp_tool *mcp_roster_find(struct mcp_member **member, const struct run *run, const char *label);
/* Reads the pin anew, starts the server if it may now start, and offers what is now pinned. */
void mcp_roster_admit(struct mcp_member *member);
/* Starts a failed server again, unless that has been tried too often. */
MUST_USE bool mcp_roster_restart(struct mcp_member *member, struct error *err);

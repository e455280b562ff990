/* The gate's state for each declared MCP server (a member of the roster), and the means of waiting for it to change.
 * Private to this folder. holdfast-store reads the declarations and pins, and the gate keeps the JSON that it returns.
 * docs/protocol.md has the fields. */
#pragma once

#include "core/gate/store.h"

enum mcp_state { MCP_IDLE, MCP_STARTING /* or listing its tools again */, MCP_READY, MCP_FAILED };

struct mcp_member {
    struct run *run;
    const char *name;
    cJSON *declared; /* its entry in the roster's `facts` */

    /* The store's last reply about it; kept after a failure, so that the model's tools stay the same. */
    cJSON *standing;
    size_t asking;      /* how many such replies are awaited */
    struct buf listing; /* the tools that it last listed, masked */

    struct buf launch;   /* with its variables filled in; empty while it is idle */
    struct view target;  /* in `launch`: its URL, or its command line */
    struct view details; /* in `launch`: its headers, or its folder, arguments and variables, as fields */
    struct url url;      /* of a remote server */
    struct grants hosts; /* the hosts that it may reach without approval */
    struct mcp_link *link;

    enum mcp_state state;
    struct error failure; /* why it has failed, or is idle */
    struct strings told;  /* the warnings that have been given */
    bool awaits_mode;     /* it failed to start because it writes and the mode is `plan` */
    int restarts;         /* since a call last succeeded */
    int64_t awaited_till; /* on the steady clock: how long a model request waits for its list */
};

/* A callback that waits for a server to change. Set `wake` and `context`, and zero the rest. */
struct mcp_waiter {
    loop_callback *wake; /* after a change to any server, from the loop; and a last time when the roster is closed */
    void *context;
    struct mcp_waiter *next;
    struct watch *timer;
};

struct mcp_review {
    struct mcp_member *member; /* NULL unless one is under way */
    cJSON *proposal;
    struct action action;
    struct mcp_waiter waiter;
    bool awaits_list;
};

struct mcp_roster {
    cJSON *facts;
    struct mcp_member *members;
    size_t count;
    struct mcp_waiter *waiters;
    struct mcp_review review;
};

/* The server at `index`, or NULL past the last. */
struct mcp_member *mcp_member_at(const struct run *run, size_t index);
/* Whether the server is starting, or the store has yet to say which tools it may offer. */
bool mcp_member_is_busy(const struct mcp_member *member);

/* Sends `query` to the store, and takes it. The roster's facts are added, and the name and tools of `member` unless
 * that is NULL. */
void mcp_ask(struct run *run, const struct mcp_member *member, cJSON *query, order_done *done, void *context);
/* Gives each warning once, and only so many about one server. A `refusal` that has a `rule` is recorded too. */
void mcp_member_warn(struct mcp_member *member, const char *text, const cJSON *refusal);
/* Call it whenever the server's state or standing has changed. It tells the clients, and wakes the waiters. */
void mcp_member_announce(struct mcp_member *member);
/* Copies `failure` with its secrets masked, since it may quote a URL or a command with a credential. The two may be the
 * same object. */
void mcp_mask_error(struct error *masked, const struct run *run, const struct error *failure);

/* Waiters are woken in the order in which they were added. */
void mcp_waiter_add(struct run *run, struct mcp_waiter *waiter);
/* Does nothing if `waiter` is not waiting. */
void mcp_waiter_remove(struct run *run, struct mcp_waiter *waiter);
/* Wakes it after `ms`, unless a change comes first. */
void mcp_waiter_wake(struct run *run, struct mcp_waiter *waiter, int64_t ms);
void mcp_waiters_wake(struct run *run);

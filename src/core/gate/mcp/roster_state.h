/* What roster.c, which keeps the servers, shares with calls.c, which serves the agent. */
#pragma once

#include "core/gate/mcp/calls.h"
#include "core/gate/mcp/roster.h"
#include "core/store/mcp_pins.h"

/* A pinned tool that the model may call. It outlasts a failure of its server, so that the model's list is stable. */
struct mcp_offer {
    char *label; /* as the model knows it */
    char *name;
    char *definition;
};

struct mcp_member {
    struct run *run;
    const struct mcp_server *declared;
    struct mcp_server server; /* expanded; set once it has been admitted */
    struct mcp_pin pin;
    struct mcp_connection *connection; /* NULL until then */
    struct mcp_offer *offers;          /* by label */
    size_t offer_count;
    struct strings told;  /* the warnings that have been given */
    bool behind;          /* it was started, and has yet to list its tools or fail */
    bool awaits_mode;     /* it writes, and failed in plan mode */
    int restarts;         /* since a call last succeeded */
    int64_t awaited_till; /* on the steady clock: how long a model request waits for its list */
};

struct mcp_roster {
    struct mcp_member *members; /* one for each declared server */
    size_t count;
    struct request *request; /* for the list of tools */
    struct watch *patience;  /* set while the agent waits for the list of tools */
    struct action *call;     /* the one under way, or NULL */
    mcp_changed *observer;   /* the call that waits for its server, or NULL */
    void *observer_context;
};

/* NULL unless a server offers it. */
const struct mcp_offer *mcp_roster_find(struct mcp_member **member, const struct run *run, const char *label);
/* Starts a failed server again, unless that has been tried too often. */
MUST_USE bool mcp_roster_restart(struct mcp_member *member, struct error *err);

/* One declared MCP server during a run. Only this folder sees it; roster.c owns it. */
#pragma once

#include "core/gate/mcp/link.h"
#include "core/store/mcp_pins.h"

struct mcp_member {
    struct run *run;
    const struct mcp_server *declared;
    struct mcp_server server; /* expanded; set once it has been admitted */
    struct mcp_pin pin;
    struct mcp_link *link;     /* NULL until then */
    struct mcp_status status;  /* without a link, its `failure` says why there is none */
    struct mcp_review *review; /* the approval that is under way, or NULL */
    struct strings told;       /* the warnings that have been given */
    bool awaits_mode;          /* it writes, and failed in plan mode */
    int restarts;              /* since a call last succeeded */
    int64_t awaited_till;      /* on the steady clock: how long a model request waits for its list */
};

/* Whether a declared MCP server may run: policy first, then the person's pin. It also words that for the person. */
#pragma once

#include "core/store/mcp_pins.h"
#include "core/store/query.h"

/* What a query about the run's servers carries. */
struct mcp_facts {
    const struct query *query;
    const cJSON *json; /* the declarations, with what policy says of them */
    struct mcp_servers servers;
    char *root;
    struct view listing; /* the masked tools of the server that the query names; empty if it has listed none yet */
};

enum mcp_standing {
    MCP_BLOCKED, /* by policy */
    MCP_DISABLED,
    MCP_UNAPPROVED,
    MCP_CHANGED, /* its launch is not the one that was approved */
    MCP_APPROVED,
};

/* One server, with its pin as it is on disk now. */
struct mcp_subject {
    const struct mcp_facts *facts;
    const struct mcp_server *server;
    const cJSON *declared;
    struct mcp_pin pin;
    enum mcp_standing standing;
    struct error why; /* unless it is approved, what is wrong and what to do */
};

#define AUTO_MCP_SUBJECT CLEANUP(mcp_subject_free)

void mcp_subject_load(struct mcp_subject *subject, const struct mcp_facts *facts, size_t index);
void mcp_subject_free(struct mcp_subject *subject);
/* The command with which the person reviews it. The caller frees it. */
NEVER_NULL char *mcp_subject_remedy(const struct mcp_subject *subject);
/* A new `mcp_server` event. `state` is that of a server that has been started, or NULL. */
NEVER_NULL cJSON *mcp_subject_describe(const struct mcp_subject *subject, const char *state);
/* A new object: `servers`, each as in an `mcp_server` event, and `warnings`. */
NEVER_NULL cJSON *mcp_facts_list(const struct mcp_facts *facts);

/* The store's queries about MCP servers. docs/protocol.md has their fields. */
#pragma once

#include "core/decide/policy/policy.h"
#include "core/store/mcp_servers.h"
#include "core/store/query.h"

/* Adds `mcp`, the facts that each later query carries, and `openings` to the reply. */
void mcp_queries_declare(struct query *query, const struct mcp_servers *servers, const struct policy *policy,
                         const char *root);
/* Answers any query whose type begins with mcp_. */
MUST_USE bool mcp_queries_answer(struct query *query, struct error *err);

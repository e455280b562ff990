/* What the person is asked to approve of an MCP server. A proposal has the members of the approval `request`, those of
 * the `event` that records it, and the `pin` to save, all made from one copy of the texts. */
#pragma once

#include "core/store/mcp_standing.h"

/* Adds nothing to the reply if the launch is approved already. */
MUST_USE bool mcp_propose_launch(cJSON *reply, struct mcp_subject *subject, struct error *err);
/* Adds the review's `outcome`, and nothing else if these very tools are approved already. */
MUST_USE bool mcp_propose_tools(cJSON *reply, struct mcp_subject *subject, struct error *err);
/* Saves a proposal's `pin`. */
MUST_USE bool mcp_proposal_save(const struct mcp_subject *subject, const cJSON *pin, struct error *err);
/* Adds the members that every `mcp_pin` event has. */
void mcp_proposal_describe_change(cJSON *event, const char *name, bool from_repository, const char *change,
                                  const char *launch);

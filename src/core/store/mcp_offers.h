/* Compares what an MCP server lists with its pin, and so finds what the model may be offered. */
#pragma once

#include "core/store/mcp_standing.h"

/* The name that the model sees, in the characters and length that every API takes. The caller frees it. */
NEVER_NULL char *mcp_offers_label(const char *server, const char *tool);
/* Appends each listed tool as mcp_definition_write gives it. */
void mcp_offers_list_texts(struct strings *texts, struct view listing);
/* Adds `offers`, `events` and `warnings` to the reply. With `in_review`, what the review will show is no warning. */
void mcp_offers_assess(cJSON *reply, const struct mcp_subject *subject, bool in_review);
/* Adds to the reply's `warnings`, and lends the new one. Takes `text`. With a `rule`, it is a refusal too. */
NEVER_NULL cJSON *mcp_offers_warn(cJSON *reply, char *text, const char *layer, const char *rule);

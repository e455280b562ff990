/* Reads the entries of a config's `mcpServers`, or a repository's .mcp.json, into the one form that the gate takes. */
#pragma once

#include "core/proto/message.h"

/* Adds `servers` and `warnings` to `reply`, for the gate's `declare`. A repository's file is never a failure. An entry
 * of the person's own config is, and `reply` then names it in `name`. */
MUST_USE bool mcp_declarations_read(cJSON *reply, const struct message *order, struct error *err);

/* The agent's channel: the table of what it may send, and the tool call within which it sends it. */
#pragma once

#include "core/gate/state.h"

extern const struct peer_ops requests_channel;

/* Ends the agent's request: with `failure`, unless that is NULL; else with `fields`, which it takes and which may be
 * NULL, and `body`. */
void requests_reply(struct gate *gate, const struct error *failure, cJSON *fields, struct view body);
void requests_refuse(struct gate *gate, const struct error *failure);
/* Appends to `list` the names of the tools that policy denies, which the model is then not offered. */
void requests_list_denied_tools(const struct gate *gate, cJSON *list);

/* Builds the events that refer to an action. Nothing here decides anything; action.c does. */
#pragma once

#include "core/decide/action.h"

/* Adds `agent`, and `call` and `tool` within a tool call. */
void origin_describe(cJSON *event, const struct origin *origin);
/* A new event that names the action and its origin. */
NEVER_NULL cJSON *action_event(const struct action *action, enum event_kind kind);
/* Emits the `policy_violation`, and fills `err` with the refusal. */
void action_record_violation(struct events *events, const struct action *action, const struct effect *effect,
                             const struct ruling *why, struct error *err);

/* The events that say what was decided about an action. These only write; action.c chooses what happens. */
#pragma once

#include "core/decide/action.h"
#include "core/decide/rulings.h"

/* Adds `agent`, and `call` and `tool` within a tool call. */
void origin_describe(cJSON *event, const struct origin *origin);
/* A new event that names the action and its origin. */
NEVER_NULL cJSON *action_event(const struct action *action, enum event_kind kind);
/* A new list of its effects, as clients are shown them. */
NEVER_NULL cJSON *action_describe_effects(const struct action *action);
/* Gives the action its hash, and records the `decision`. */
MUST_USE bool action_record_decision(struct events *events, struct action *action, const struct rulings *rulings,
                                     const struct judgement *strictest, struct error *err);
/* Emits the `policy_violation`, and fills `err` with the refusal. */
void action_record_violation(struct events *events, const struct action *action, const struct effect *effect,
                             const struct ruling *why, struct error *err);

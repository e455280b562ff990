/* The addresses that an allowed connection may use.
 *
 * A host is judged twice. First by name, as an action with one EFFECT_HTTP or EFFECT_MODEL; no name is resolved before
 * that. Then the order carries the facts with which the net worker judges each address that the name resolves to,
 * before it opens a socket. */
#pragma once

#include "core/gate/run.h"

/* Grants the hosts that the config and --allow-host name. */
MUST_USE bool route_load_grants(struct run *run, struct error *err);
/* A new order of this `type` for the URL of `effect`, which `action` has been permitted. If `confined` is not NULL, it
 * names a program that has only the hosts that cover its action, and not the person's. */
NEVER_NULL cJSON *route_new_order(const char *type, const struct action *action, const struct effect *effect,
                                  const char *confined);
/* In place of action_finish: an order that failed because its addresses were refused is a policy violation. */
void route_finish(struct action *action, const cJSON *reply, const struct error *failure);

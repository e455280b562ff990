/* The code that HTTP requests and proxied connections share. Each is an action that a net worker performs, and ends in
 * an `egress` record.
 *
 * A host is judged twice. The gate first judges its name, as an action with one effect; no name is resolved before
 * that. The net worker then judges each address that the name resolves to, before it opens a socket, with the facts
 * that the order carries. */
#pragma once

#include "core/gate/network/net_workers.h"

struct egress {
    struct action action;
    const char *boundary; /* the id that the record names */
    struct url url;
    struct order *order; /* NULL unless it is under way */
    int64_t sent;        /* as last reported, as are the next two */
    int64_t received;
    char via[320]; /* the company proxy that carries it, or "" */
};

/* Lists the hosts among `grants` as the member `granted`. */
void egress_add_hosts(cJSON *order, const struct grants *grants);
/* A new order of this `type` for the URL that the action's permit allows. If `confined` is not NULL, it names a program
 * that may reach only the action's `covered` hosts, and not those that the person has granted. */
NEVER_NULL cJSON *egress_new_order(const char *type, const struct action *action, const char *confined);
/* Takes the totals from a report or a reply. */
void egress_note_progress(struct egress *egress, const cJSON *message);
/* A new `egress` event, which names `action`. */
NEVER_NULL cJSON *egress_event(const struct egress *egress, const struct action *action, const struct error *failure);
/* Call this in place of action_finish. It records a policy violation if the order failed because the addresses were
 * refused. */
void egress_finish(struct egress *egress, const cJSON *reply, const struct error *failure);

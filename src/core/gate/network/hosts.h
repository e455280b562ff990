/* The check that every outgoing connection shares: the model's, a command's, an MCP server's and a fetch.
 *
 * A host is judged twice. First by name, as an action with one EFFECT_HTTP or EFFECT_MODEL; no name is resolved
 * before that. Then the action's `perform` takes a route from here and hands it to `start` or `dial`, and the route
 * judges each address that the name resolves to before a socket is opened for it. */
#pragma once

#include "core/gate/state.h"

/* The owner of the action keeps it in place until the transfer has ended. */
struct host_check {
    struct action *action;
    const struct effect *effect;
    const char *proxy; /* the company proxy that carries the connection, or NULL; it may hold a password */
    /* If not NULL, the name of a program that has only the hosts that cover its action, and not the person's. */
    const char *confined;
    bool refused; /* an address was refused, and `why` says which */
    struct ruling why;
};

/* The way to the URL of the action's first effect. For a tunnel, set that URL's `secure`. */
struct http_route hosts_route(struct host_check *check, struct action *action);
/* Adds `via` to an `egress` event if a company proxy carried the connection. */
void hosts_describe_route(cJSON *event, const struct host_check *check);
/* In place of action_finish: a transfer that failed because its addresses were refused is a policy violation. */
void hosts_finish(struct host_check *check, const struct error *failure);

/* Turns each connection through one proxy into an action. The web worker holds the client's socket, and reports the
 * connection by number. The gate judges and records it, and then tells the worker to connect or to refuse it. */
#pragma once

#include "core/gate/network/egress.h"
#include "core/gate/network/proxy.h"

struct connections {
    struct proxy_setup setup;
    struct run *run;
    struct order *session; /* the order `proxy`, or NULL; no connection outlasts it */
    struct grants allowed; /* hosts that are approved for as long as the proxy is open */
    size_t count;
    size_t undecided;
    size_t refusals;
    bool waiting; /* the value last passed to `setup.waiting` */
    bool stopping;
};

/* Starts an action for a connection that the worker has reported, or tells the worker why it is refused. */
void connections_consider(struct connections *all, int64_t number, const struct host *host);
/* Ends the connections that the worker has not been ordered to make. If `why` is set, the session has ended, and the
 * other connections fail with it. */
void connections_end(struct connections *all, const struct error *why);

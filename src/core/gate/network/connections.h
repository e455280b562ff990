/* The connections of one proxy, as actions. The web worker holds each client and offers it by number. It is judged and
 * recorded here, and the worker is ordered to connect it or told to refuse it. */
#pragma once

#include "core/gate/network/egress.h"
#include "core/gate/network/proxy.h"

struct connections {
    struct proxy_setup setup;
    struct run *run;
    struct order *session; /* the order `proxy`, or NULL; no connection outlasts it */
    struct grants allowed; /* for as long as the proxy is open */
    size_t count;
    size_t undecided;
    size_t refusals;
    bool waiting; /* what the handler of that name was last told */
    bool stopping;
};

/* Makes an action of the worker's offer, or tells the worker why there is none. */
void connections_consider(struct connections *all, int64_t number, const struct host *host);
/* Ends those that the worker has no order for. With `why`, the session has ended, and the others fail with it. */
void connections_end(struct connections *all, const struct error *why);

/* One HTTP request through the gate. The request and each redirect that follows is an action of its own, and each ends
 * in an `egress` event. Credentials go only to the origin of the first URL, and no redirect leads from https to http.
 */
#pragma once

#include "core/gate/state.h"

/* `url` is copied; the rest is lent until `done`. */
struct exchange_request {
    const char *boundary;              /* the id that `egress` names */
    const char *model;                 /* set for a request to the model endpoint */
    const struct endpoint *listed;     /* or, for a request for its list of models, the endpoint */
    struct http_request http;          /* its route is filled in here */
    const struct strings *credentials; /* further headers; may be NULL */
};

/* The handlers see the last response only. `done` may be called from within this, and comes exactly once. */
void exchange_start(struct gate *gate, const struct exchange_request *request, const struct http_handlers *handlers,
                    void *context);

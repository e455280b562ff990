/* Makes one HTTP request through a net worker. The request and each redirect that follows is an action of its own, and
 * ends in an `egress` event. Credentials go only to the origin of the first URL, and no redirect leads from https to
 * http. */
#pragma once

#include "core/gate/run.h"
#include "core/proto/http.h"

struct exchange;

/* `url` is copied; the rest is lent until `done`. */
struct exchange_request {
    struct origin origin;
    const char *boundary;          /* the id that `egress` names */
    const char *model;             /* set for a request to the model endpoint */
    const char *api;               /* with `model`: the worker sends only a body of the form that this API allows */
    const struct endpoint *listed; /* set instead for a request for this endpoint's list of models */
    struct http_request http;
    const struct strings *credentials; /* further headers; may be NULL */
    const struct grants *covered;      /* what the person has allowed this request alone; may be NULL */
    bool lasting;                      /* an interrupt spares it */
    bool closing;                      /* as in an action; it needs `total_ms` */
    bool masked;                       /* its URL may hold a known secret, which clients are not shown */
    int64_t parent;                    /* the action that it serves, or 0 */
    int64_t total_ms;                  /* the time limit of each request, without any wait for approval; 0 for none */
    struct exchange **handle;          /* unless NULL, set before any handler is called; valid until `done` */
};

/* The handlers see the last response only. `done` may be called from within this, and comes exactly once. */
void exchange_start(struct run *run, const struct exchange_request *request, const struct http_handlers *handlers,
                    void *context);
/* Cuts it short. `done` is called from within this. */
void exchange_stop(struct exchange *exchange);
/* Asks the worker to stop or resume reading the answer. What is on its way still arrives, and so may `done`. */
void exchange_pause(struct exchange *exchange, bool paused);

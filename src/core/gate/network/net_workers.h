/* The run's net workers, and orders to them. Each endpoint and key has a `model` worker of its own, and one `web`
 * worker serves all else. A worker starts with its first order and exits once it is idle, unless it serves the
 * conversation. */
#pragma once

#include "core/gate/run.h"
#include "core/gate/worker.h"
#include "core/proto/http.h"

/* One order. Its owner fills in the first group of members, and keeps it in place until it has ended. */
struct net_order {
    const struct order_handlers *handlers;
    void *context;
    bool for_model;
    struct digest endpoint; /* with `for_model`, it stands for the origin and the key */
    bool conversation;      /* more will follow, so this worker keeps its connection */

    struct net_workers *entry;
    struct order *order;       /* NULL unless it is under way */
    struct http_totals totals; /* as last reported, as is the next */
    char via[320];             /* the company proxy that carries it, or "" */
};

/* Starts the first `model` worker early, so that libcurl loads while the gate is busy with its own start. */
void net_workers_prepare(struct run *run);
void net_workers_close(struct run *run);

/* Finds or starts its worker. Attach its descriptors, and then give it or ask it, all at once. */
void net_order_begin(struct net_order *order, struct run *run);
/* Takes `fd`. */
void net_order_attach(struct net_order *order, int fd);
/* As worker_order and worker_query. If the worker is lost, the order fails with ERROR_NETWORK. */
void net_order_give(struct net_order *order, const struct permit *permit, cJSON *message, struct view body);
void net_order_ask(struct net_order *order, cJSON *message, struct view body);
/* Cancels it if it is under way. No handler is called again. */
void net_order_abandon(struct net_order *order);
/* A new `egress` event for the order, which served `action`. */
NEVER_NULL cJSON *net_order_egress(const struct net_order *order, const struct action *action, const char *boundary,
                                   const struct host *host, const struct error *failure);

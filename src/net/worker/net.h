/* What a net worker holds. It is the context of each order. */
#pragma once

#include "core/os/service.h"
#include "net/http/client.h"

struct net {
    struct loop *loop;
    struct service *service;
    struct http *http;
    struct url endpoint;   /* of a model worker: the origin of its first request, and so of all */
    struct fetch *fetches; /* those that are under way, as are the next */
    struct proxy *proxies;
    int64_t connection_count; /* numbers the clients of all proxies */
    bool stays;               /* it serves the conversation, so it keeps its connection and is never idle */
    struct watch *linger;
};

/* Call it when an order has begun or ended. After a while without any, the worker tells the gate that it is idle. */
void net_note_orders(struct net *net);

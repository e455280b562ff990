/* What a net worker holds. It is the context of each order. */
#pragma once

#include "core/os/service.h"
#include "net/http/client.h"

struct net {
    struct loop *loop;
    struct service *service;
    struct http *http;
    struct url endpoint;   /* of a model worker: the origin of its first request, and so of all */
    struct fetch *fetches; /* those that are under way */
};

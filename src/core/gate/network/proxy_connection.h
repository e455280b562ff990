/* One connection through a proxy, as an action: judged and recorded here, while the web worker reads its request, dials
 * and relays. The gate keeps the client's socket, but never reads or writes it. */
#pragma once

#include "core/gate/network/net_workers.h"
#include "core/gate/network/proxy_report.h"

enum connection_stage {
    CONNECTION_READING,  /* its request */
    CONNECTION_HELD,     /* until the proxy submits it or turns it away */
    CONNECTION_DECIDING, /* this and the next are an action under way */
    CONNECTION_ALLOWED,
    CONNECTION_REFUSED, /* the client is being told */
};

struct connection;

struct connection_handlers {
    /* It is held, or it has been allowed (`refusal` is NULL) or has failed without being allowed. */
    void (*held)(struct connection *connection);
    void (*decided)(struct connection *connection, const struct error *refusal);
    /* It is freed on return. */
    void (*gone)(struct connection *connection);
};

/* The proxy allocates it, and fills in the first group of members. */
struct connection {
    struct proxy *proxy;
    struct connection *next;
    const struct connection_handlers *handlers;
    struct proxy_report *report;
    int client;

    enum connection_stage stage;
    struct url url;     /* its target is empty: a host is approved as a whole, and a path may hold a secret */
    struct buf request; /* what the worker has read from the client, and gets back with the order to connect */
    struct action action;
    struct net_order order;
    struct dial *dial;      /* into the sandbox, for a published port */
    struct watch *patience; /* set once the worker has been told to end it */
    int64_t relayed;        /* bytes from the client that the server has been sent */
    bool joined;
    bool closing;
    bool expected_end; /* it was stopped because its program ended or its port was closed, which is no failure */
};

/* With `bare`, the client makes no request and is held for that host. Any handler may be called from within. */
void connection_start(struct connection *connection, const struct host *bare);
struct effect connection_effect(const struct connection *connection);
/* For a held one. `covered` is what the person has allowed the parent. */
void connection_submit(struct connection *connection, const struct grants *covered);
/* For a held one, which then makes no action. `rule` is as for proxy_report_turned_away. */
void connection_turn_away(struct connection *connection, const struct error *why, const char *rule);
/* At any stage. `gone` is called at once, or when the worker has said how many bytes passed. */
void connection_close(struct connection *connection);

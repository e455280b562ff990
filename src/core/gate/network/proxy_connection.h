/* One connection through a proxy, as an action: judged, dialled, relayed and recorded. */
#pragma once

#include "core/gate/network/hosts.h"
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

struct connection {
    struct proxy *proxy;
    struct connection *next;
    enum connection_stage stage;
    struct url url; /* its target is empty: a host is approved as a whole, and a path may hold a secret */
    struct action action;

    const struct connection_handlers *handlers;
    struct proxy_report *report;
    struct tunnel *tunnel;
    struct transfer *dial;
    struct http_totals dialling; /* what passed to and from a company proxy before the tunnel was open */
    struct host_check check;
    bool joined;
    bool closing;
};

/* NULL if no client could be accepted. With `bare`, the client makes no request and is held for that host. No handler
 * is called from within. */
struct connection *connection_accept(struct proxy_report *report, int listener, const struct host *bare,
                                     const struct connection_handlers *handlers);
struct effect connection_effect(const struct connection *connection);
/* What has passed to and from the host so far. */
struct http_totals connection_totals(const struct connection *connection);
/* For a held one. `covered` is what the person has allowed the parent. */
void connection_submit(struct connection *connection, const struct grants *covered);
/* For a held one, which then makes no action. `rule` is as for proxy_report_turned_away. */
void connection_turn_away(struct connection *connection, const struct error *why, const char *rule);
/* At any stage. `gone` is called before it returns. */
void connection_close(struct connection *connection);

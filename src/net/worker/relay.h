/* One client of a proxy or of a published port, from its first byte to its last. It is connected only on the gate's
 * order, whose reports and reply carry its totals. */
#pragma once

#include "net/worker/admission.h"
#include "net/worker/net.h"
#include "net/worker/proxy_report.h"

enum relay_stage {
    RELAY_READING,  /* its request */
    RELAY_WAITING,  /* for its turn to be offered to the gate */
    RELAY_OFFERED,  /* the gate is deciding */
    RELAY_HELD,     /* the gate has too many questions open */
    RELAY_DIALLING, /* this and the next two have an order */
    RELAY_JOINED,
    RELAY_FLOWING, /* what the client had sent by the time that it was joined has been passed on */
    RELAY_FAILED,  /* its order has failed, and the gate will say what the client is told */
    RELAY_REFUSED, /* the client is being told */
    RELAY_ENDED,
};

/* The proxy allocates it, and fills in the first group of members. */
struct relay {
    struct net *net;
    struct relay *next;
    int64_t number;
    struct proxy_report *report;
    bool inbound;           /* a visitor of a published port */
    loop_callback *changed; /* the stage has changed by itself; it must not free the relay */
    void *context;

    enum relay_stage stage;
    struct host host;
    bool bare; /* its listener stands for the host, so it makes no request and can be told nothing */
    struct tunnel *tunnel;
    struct task *task;
    struct admission admission;
    struct transfer *dial;
    struct http_totals dialling; /* what passed to and from a company proxy before the tunnel was open */
    uint64_t tallied;
    struct watch *progress;
};

/* Takes `client`. `bare` is the host that its listener stands for, or NULL. */
void relay_start(struct relay *relay, int client, const struct host *bare);
/* Each serves the gate's order for an offered one. The second takes `server`, a connected socket. */
void relay_connect(struct relay *relay, struct task *task, struct message *order);
void relay_join(struct relay *relay, struct task *task, int server);
/* For one that has no order under way. */
void relay_refuse(struct relay *relay, const struct error *why);
/* At any stage. One that has not ended is reported as having ended with its program. */
void relay_free(struct relay *relay);

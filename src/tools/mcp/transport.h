/* How messages reach an MCP server and come back: stdio.c and http.c. A transport never calls its user directly. It
 * queues what arrives, and the queue is served from the loop, so the user may send or close at any moment. */
#pragma once

#include "core/os/service.h"

struct mcp_transport;

/* All that the gate says of the server. Its address, command and credentials stay in the gate. */
struct mcp_setup {
    struct loop *loop;
    const struct service *service;
    struct task *task; /* the gate's `connect`, on which a transport asks for what it needs */
    bool remote;
    bool has_headers;  /* the gate adds configured headers to each request */
    int64_t timeout_s; /* of one call */
};

enum mcp_dispatch {
    DISPATCH_REQUEST,  /* an answer is awaited */
    DISPATCH_ONE_WAY,  /* a notification or a reply; it is still delivered after a close */
    DISPATCH_STANDING, /* a stream of notifications; with no body, the one that HTTP opens with a GET */
};

/* Copied by `send`. */
struct mcp_outgoing {
    enum mcp_dispatch dispatch;
    int64_t ticket;
    struct view body;
    const struct strings *headers; /* for HTTP */
    const char *revision;          /* for HTTP: of the protocol; empty until one is chosen */
    bool greeting;                 /* for HTTP: its response may name a session */
    bool resumable;                /* for HTTP: a broken stream may be taken up again */
    int64_t parent;                /* the action of the tool call that it belongs to, or 0 */
};

struct mcp_arrival {
    enum {
        ARRIVED_MESSAGE, /* `text`: with bad characters repaired, and not yet validated */
        ARRIVED_END,     /* nothing more will come for `ticket`; `failure` may be NULL */
        ARRIVED_LOSS,    /* the server is beyond use; `text` is the end of its log, to follow `failure` */
    } kind;
    int64_t ticket;
    int status; /* of HTTP's response, or 0 */
    struct buf text;
    struct error *failure;
};

struct mcp_transport_ops {
    void (*send)(struct mcp_transport *transport, const struct mcp_outgoing *outgoing);
    /* Nothing more is wanted for this ticket. Unless it was `answered`, its stream is closed at once. */
    void (*forget)(struct mcp_transport *transport, int64_t ticket, bool answered);
    /* Takes in a message that the gate has sent about `setup->task`. */
    void (*hear)(struct mcp_transport *transport, const struct message *message);
    /* Frees it. The gate ends the process or the session. */
    void (*close)(struct mcp_transport *transport);
};

struct mcp_transport {
    const struct mcp_transport_ops *ops;
    const struct mcp_setup *setup;
    loop_callback *wake; /* there are arrivals */
    void *context;
    bool ended; /* the server is lost, so nothing more is queued */
    struct watch *alarm;
    struct mcp_arrival *arrivals;
    size_t count;
    size_t taken;
    size_t recent_messages; /* since the last request */
    size_t recent_bytes;
};

/* Set `wake` and `context` in what these return. */
NEVER_NULL struct mcp_transport *mcp_stdio_open(const struct mcp_setup *setup);
NEVER_NULL struct mcp_transport *mcp_http_open(const struct mcp_setup *setup);

void mcp_transport_send(struct mcp_transport *transport, const struct mcp_outgoing *outgoing);
/* Moves the oldest arrival to the caller. False if there is none. */
bool mcp_transport_take(struct mcp_transport *transport, struct mcp_arrival *arrival);
void mcp_arrival_free(struct mcp_arrival *arrival);
/* Sets `*transport` to NULL, and takes NULL. */
void mcp_transport_close(struct mcp_transport **transport);

/* For the transports. Too many bytes or messages between two requests are a flood, and lose the server. */
void mcp_transport_count(struct mcp_transport *transport, size_t bytes);
void mcp_transport_receive(struct mcp_transport *transport, int64_t ticket, struct view text);
void mcp_transport_end(struct mcp_transport *transport, int64_t ticket, int status, const struct error *failure);
/* Loses it for a message beyond MCP_MAX_MESSAGE. */
void mcp_transport_overflow(struct mcp_transport *transport);
void mcp_transport_lose(struct mcp_transport *transport, const struct error *failure);
/* The same with the last words of a program that has exited. */
void mcp_transport_lose_with_log(struct mcp_transport *transport, const struct error *failure, struct view log);

/* How messages reach an MCP server and come back: stdio.c and http.c. A transport never calls its user directly. It
 * queues what arrives, and the queue is served from the loop, so the user may send or close at any moment. */
#pragma once

#include "core/gate/state.h"

struct mcp_server;
struct mcp_transport;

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
        ARRIVED_LOSS,    /* the server is beyond use */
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
    /* Ends the process or the session. It frees itself, at once or when its actions have ended. */
    void (*close)(struct mcp_transport *transport);
};

struct mcp_transport {
    const struct mcp_transport_ops *ops;
    struct run *run;
    loop_callback *wake; /* there are arrivals */
    void *context;
    bool deaf; /* it is closed or lost, so nothing more is queued */
    struct watch *alarm;
    struct mcp_arrival *arrivals;
    size_t count;
    size_t taken;
    size_t recent_messages; /* since the last request */
    size_t recent_bytes;
};

NEVER_NULL struct mcp_transport *mcp_stdio_open(struct run *run, const struct mcp_server *server, loop_callback *wake,
                                                void *context);
NEVER_NULL struct mcp_transport *mcp_http_open(struct run *run, const struct mcp_server *server, loop_callback *wake,
                                               void *context);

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

/* The table through which the gate carries a sandboxed client's connection. src/net/http fills it in. A tunnel opens
 * no connection of its own: it is joined to one that the gate has judged and dialled. */
#pragma once

#include "core/proto/http.h"

struct tunnel;

/* None is called from within an op, and each may call any op. */
struct tunnel_handlers {
    /* The client has said where it wants to go, and waits for `join` or `refuse`. */
    void (*request)(void *context, const struct host *host);
    /* Nothing more will pass. Close the tunnel. `failure` is NULL unless the server's side broke. */
    void (*ended)(void *context, const struct error *failure);
    /* The client's request was malformed or never came whole, and it is being told so. `ended` follows. */
    void (*unreadable)(void *context);
};

struct tunnel_ops {
    /* A socket that listens on the host's 127.0.0.1 and does not block, for the caller to close; or -1. */
    int (*listen)(uint16_t port, struct error *err);
    /* NULL if no client could be accepted. A `bare` client speaks to the server at once, and makes no request. */
    struct tunnel *(*accept)(struct loop *loop, int listener, bool bare, const struct tunnel_handlers *handlers,
                             void *context);
    /* Takes `server`, a connected socket. */
    void (*join)(struct tunnel *tunnel, int server);
    /* Tells the client why, unless it is bare. `ended` follows. */
    void (*refuse)(struct tunnel *tunnel, const struct error *why);
    /* Bytes to and from the server. */
    struct http_totals (*totals)(const struct tunnel *tunnel);
    void (*close)(struct tunnel *tunnel);
};

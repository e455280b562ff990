/* One client of the proxy: reads its request, then relays without blocking. Each direction holds one buffer and is read
 * again only when that has been written, so a slow reader slows the writer and memory stays flat. A tunnel opens no
 * connection of its own: it is joined to one that the gate has permitted. */
#pragma once

#include "core/proto/http.h"

struct loop;
struct tunnel;

/* None is called from within a function of this file, and each may call any of them. */
struct tunnel_handlers {
    /* The client has said where it wants to go. */
    void (*request)(void *context, const struct host *host);
    /* The client's request was malformed or never came whole, and it is being told so. `ended` follows. */
    void (*unreadable)(void *context);
    /* Bytes may have passed. It must not close the tunnel. */
    void (*progress)(void *context);
    /* Nothing more will pass. Close the tunnel. `failure` is NULL unless the server's side broke. */
    void (*ended)(void *context, const struct error *failure);
};

/* Takes `client`, a connected socket. Unless it is given a request, the client speaks to the server at once. */
NEVER_NULL struct tunnel *tunnel_open(struct loop *loop, int client, const struct tunnel_handlers *handlers,
                                      void *context);
void tunnel_close(struct tunnel *tunnel);
void tunnel_read_request(struct tunnel *tunnel);
/* Takes `server`, a connected socket. */
void tunnel_join(struct tunnel *tunnel, int server);
/* Tells the client why, unless that is NULL. `ended` follows. */
void tunnel_refuse(struct tunnel *tunnel, const struct error *why);
/* Bytes to and from the server. */
struct http_totals tunnel_totals(const struct tunnel *tunnel);

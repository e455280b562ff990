/* HTTP transfers through libcurl's multi interface, on a worker's loop. TLS is always verified, and a redirect is never
 * followed: it comes back in the head, and the gate judges it as a new action. */
#pragma once

#include "core/proto/address.h"
#include "core/proto/http.h"

struct loop;
struct http;
struct transfer;

/* How a connection is made. The zero value connects to nothing. */
struct http_route {
    /* A company proxy's URL, or NULL. The proxy resolves the name, so `admit` is not asked. */
    const char *proxy;
    /* Asked about each resolved address before a socket is opened for it. It may not call into this file. If it
     * refuses them all, the transfer fails with ERROR_DENIED. */
    bool (*admit)(void *context, const struct address *address);
    void *context;
    /* Whether it may use, and leave behind, a kept connection. `admit` is not asked about a kept one, so set this only
     * on routes that all admit the same addresses. */
    bool shared;
};

/* `fd` is connected, non-blocking, close-on-exec and now the callee's; or it is -1 and `failure` says why. It is called
 * as a request's handlers are, and the transfer is freed on return. */
typedef void http_dialled(void *context, int fd, const struct error *failure);

/* Cheap: libcurl starts with the first transfer. */
NEVER_NULL struct http *http_open(struct loop *loop);
void http_close(struct http *http);
/* Copies the request and the route. No handler is called from within this or after http_cancel, and each may call both.
 * The transfer is freed when `done` returns. */
struct transfer *http_start(struct http *http, const struct http_request *request, const struct http_route *route,
                            const struct http_handlers *handlers, void *context, struct error *err);
/* A bare TCP connection to `host`, tunnelled through the route's proxy if it has one. */
struct transfer *http_dial(struct http *http, const struct host *host, const struct http_route *route,
                           http_dialled *dialled, void *context, struct error *err);
/* For either kind of transfer, until it is freed. */
struct http_totals http_totals(const struct transfer *transfer);
/* Whether the whole request has left, so that the total sent will not grow. */
bool http_has_sent_all(const struct transfer *transfer);
/* Adds a handler for when the totals may have grown. */
void http_follow_progress(struct transfer *transfer, void (*progress)(void *context));
/* Stops or resumes reading the answer. What has been read is still delivered, and a paused transfer never times out. */
void http_pause(struct transfer *transfer, bool paused);
/* Takes NULL. */
void http_cancel(struct transfer *transfer);

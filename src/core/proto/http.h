/* The table through which the gate speaks HTTP. src/net/http fills it in. TLS is always verified, and a redirect is
 * never followed: it comes back in the head, and the gate judges it as a new action. */
#pragma once

#include "core/base/json.h"
#include "core/proto/address.h"

struct loop;
struct http;
struct transfer;

/* How a connection is made; gate/network/hosts.h gives one. The zero value connects to nothing. */
struct http_route {
    /* A company proxy's URL, or NULL. The proxy resolves the name, so `admit` is not asked. */
    const char *proxy;
    /* Asked about each resolved address before a socket is opened for it. It may not call into this table. If it
     * refuses them all, the transfer fails with ERROR_DENIED. */
    bool (*admit)(void *context, const struct address *address);
    void *context;
    /* Whether it may use, and leave behind, a kept connection. `admit` is not asked about a kept one, so set this only
     * on routes that all admit the same addresses. */
    bool shared;
};

/* Copied by `start`. */
struct http_request {
    const char *method;
    const struct url *url;
    const struct strings *headers; /* "Name: value"; one with a control character is an error */
    struct view body;
    int64_t first_byte_ms; /* until the body begins */
    int64_t idle_ms;       /* between later bytes */
    size_t max_bytes;
    bool trickles; /* a long answer in small pieces may be read a few times a second, and not as each arrives */
    struct http_route route;
    void (*progress)(void *context); /* a further handler, for when the totals may have grown; may be NULL */
};

struct http_head {
    int status;
    const cJSON *headers; /* an object; names in lower case */
    const char *redirect; /* the absolute URL, if this is a redirect */
};

/* Bytes of HTTP that have passed so far: request and status lines, headers and bodies, also those exchanged with a
 * company proxy to open a tunnel. What TLS and TCP add is not counted, and HTTP/2 headers count as their text. */
struct http_totals {
    uint64_t sent;
    uint64_t received;
};

/* None is called from within `start` or after `cancel`, and each may call both. */
struct http_handlers {
    void (*head)(void *context, const struct http_head *head);
    void (*data)(void *context, struct view bytes);
    /* `failure` is NULL on success; ERROR_NETWORK and ERROR_TIMEOUT may pass. The transfer is freed on return. */
    void (*done)(void *context, const struct error *failure);
};

/* `fd` is connected, non-blocking, close-on-exec and now the callee's; or it is -1 and `failure` says why. It is called
 * as the handlers above are, and the transfer is freed on return. */
typedef void http_dialled(void *context, int fd, const struct error *failure);

struct http_ops {
    /* Cheap: libcurl starts with the first transfer. */
    struct http *(*open)(struct loop *loop);
    void (*close)(struct http *http);
    struct transfer *(*start)(struct http *http, const struct http_request *request,
                              const struct http_handlers *handlers, void *context, struct error *err);
    /* A bare TCP connection to `host`, tunnelled through the route's proxy if it has one. `cancel` stops it. */
    struct transfer *(*dial)(struct http *http, const struct host *host, const struct http_route *route,
                             http_dialled *dialled, void *context, struct error *err);
    /* For either kind of transfer, until it is freed. */
    struct http_totals (*totals)(const struct transfer *transfer);
    void (*cancel)(struct transfer *transfer);
    /* Stops or resumes reading the answer. What has been read is still delivered, and a paused one never stalls. */
    void (*pause)(struct transfer *transfer, bool paused);
};

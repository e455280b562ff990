/* The table through which the gate speaks HTTP. src/net/http fills it in. TLS is always verified, and a redirect is
 * never followed: it comes back in the head, and the gate judges it as a new action. */
#pragma once

#include "core/base/json.h"
#include "core/proto/url.h"

struct loop;
struct http;
struct transfer;

/* Copied by `start`. */
struct http_request {
    const char *method;
    const struct url *url;
    const struct strings *headers; /* "Name: value"; one with a control character is an error */
    struct view body;
    int64_t first_byte_ms; /* until the body begins */
    int64_t idle_ms;       /* between later bytes */
    size_t max_bytes;
};

struct http_head {
    int status;
    const cJSON *headers; /* an object; names in lower case */
    const char *redirect; /* the absolute URL, if this is a redirect */
};

/* Bytes of the two bodies. */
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

struct http_ops {
    /* Cheap: libcurl starts with the first transfer. */
    struct http *(*open)(struct loop *loop);
    void (*close)(struct http *http);
    struct transfer *(*start)(struct http *http, const struct http_request *request,
                              const struct http_handlers *handlers, void *context, struct error *err);
    struct http_totals (*totals)(const struct transfer *transfer);
    void (*cancel)(struct transfer *transfer);
};

/* An HTTP request and its answer, as both the gate and the net workers describe them. */
#pragma once

#include "core/base/json.h"
#include "core/proto/url.h"

struct http_request {
    const char *method;
    const struct url *url;
    const struct strings *headers; /* "Name: value"; one with a control character is an error */
    struct view body;
    int64_t first_byte_ms; /* until the body begins */
    int64_t idle_ms;       /* between later bytes */
    size_t max_bytes;
    bool trickles; /* a long answer in small pieces may be read a few times a second, and not as each arrives */
};

struct http_head {
    int status;
    const cJSON *headers;  /* an object; names in lower case */
    const char *redirect;  /* the absolute URL, if this is a redirect */
    const struct url *url; /* what was asked for; only the gate sets it */
};

/* Bytes of HTTP that have passed so far: request and status lines, headers and bodies, also those exchanged with a
 * company proxy to open a tunnel. What TLS and TCP add is not counted, and HTTP/2 headers count as their text. */
struct http_totals {
    uint64_t sent;
    uint64_t received;
};

struct http_handlers {
    void (*head)(void *context, const struct http_head *head);
    void (*data)(void *context, struct view bytes);
    /* `failure` is NULL on success; ERROR_NETWORK and ERROR_TIMEOUT may pass. */
    void (*done)(void *context, const struct error *failure);
};

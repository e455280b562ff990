/* What a sandboxed client asks of the proxy. The host is parsed once, and what goes to the server is rebuilt
 * from the parts, so that no second reading of the client's bytes can name another. Whatever is ambiguous is refused.
 */
#pragma once

#include "core/proto/url.h"

#define PROXY_MAX_HEAD KIB(64)

/* Finds where a request's body ends. The zero value has ended. */
struct proxy_body {
    enum {
        BODY_ENDED,
        BODY_ENDLESS, /* a tunnel */
        BODY_COUNTED,
        BODY_CHUNK_START,
        BODY_CHUNK_SIZE,
        BODY_CHUNK_LINE,
        BODY_CHUNK_DATA,
        BODY_CHUNK_END,
        BODY_TRAILER_START,
        BODY_TRAILER,
    } state;
    uint64_t left;
};

struct proxy_request {
    struct host host; /* the port is always set */
    bool tunnel;      /* CONNECT */
    struct buf head;  /* to send first; empty for a tunnel */
    struct proxy_body body;
};

#define AUTO_PROXY_REQUEST CLEANUP(proxy_request_free)

/* The length of the head, with its empty line, or NOT_FOUND while it is incomplete. */
size_t proxy_head_length(struct view bytes);
/* Takes CONNECT, and any other method with an absolute http:// URL. No error quotes the client's bytes. */
MUST_USE bool proxy_request_parse(struct proxy_request *request, struct view head, struct error *err);
void proxy_request_free(struct proxy_request *request);
/* How many of the client's next bytes belong to the body. Malformed framing ends it. */
size_t proxy_body_take(struct proxy_body *body, struct view bytes);
/* The whole response that tells a client why it got no connection. */
void proxy_write_refusal(struct buf *out, const struct error *why);

/* Server-sent events. The events do not depend on how the bytes are split. */
#pragma once

#include "core/base/buf.h"

#define SSE_MAX_EVENT MIB(16)

/* `name` is empty unless the event has one. Both are lent for the call. */
typedef void sse_handler(void *context, struct view name, struct view data);

/* Set `handler` and `context`, and zero the rest. */
struct sse {
    sse_handler *handler;
    void *context;
    struct buf line;
    struct buf name;
    struct buf data;
    struct buf id;      /* of the last whole event that had one */
    struct buf next_id; /* takes its place when this event is whole */
    uint64_t retry_ms;  /* the last `retry`, or what the caller put here */
    bool after_return;  /* the last byte was a CR, so an LF now belongs to it */
    bool past_first_line;
};

void sse_free(struct sse *sse);
/* Fails if an event is too large, after which the stream is beyond use. */
MUST_USE bool sse_feed(struct sse *sse, struct view bytes, struct error *err);
/* Delivers a last event that no empty line followed, as some servers send it. It may have been cut short. */
void sse_flush(struct sse *sse);

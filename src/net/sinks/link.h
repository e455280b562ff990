/* The way to one sink: it carries one batch at a time, and never blocks. outlet.h decides what to send and
 * when. */
#pragma once

#include "core/decide/policy/sink.h"
#include "core/os/loop.h"
#include "core/store/policy/sinks.h"
#include "net/http/client.h"
#include "net/sinks/format.h"

enum delivery {
    DELIVERY_TAKEN,
    DELIVERY_FAILED,  /* it may be sent again */
    DELIVERY_REFUSED, /* it must not be sent again as things are */
    DELIVERY_PARTIAL, /* the collector dropped some of it, and it must not be sent again */
};

/* Its owner fills in the members up to `context`, sets `fd` to -1, and zeroes the rest. */
struct sink_link {
    const struct policy_sink *sink;
    struct loop *loop;
    struct http *http;
    /* Ends each send, perhaps from within it. `failure` is NULL if the batch was taken. */
    void (*done)(void *context, enum delivery delivery, const struct error *failure);
    void *context;

    struct sink_origin origin; /* these two are lent until `done` */
    const struct spool_batch *batch;
    struct transfer *transfer;

    /* Sockets. */
    int fd;
    struct watch *watch;
    size_t next;        /* the piece to format next */
    struct buf message; /* what is left of the one before */
    bool resolved;
    struct address address;

    /* OTLP. */
    struct buf header; /* "Name: value", or empty */
    int status;
    int64_t retry_after_ms;
    struct buf answer;
};

void sink_link_send(struct sink_link *link, const struct sink_origin *origin, const struct spool_batch *batch);
/* Abandons what is under way, without calling `done`, and closes the connection. */
void sink_link_drop(struct sink_link *link);

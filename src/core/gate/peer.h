/* The gate's end of a channel. It never blocks, and it serves only the messages in the channel's own table. */
#pragma once

#include "core/os/loop.h"
#include "core/proto/message.h"

struct gate;

struct peer_ops {
    const char *name;
    /* Looks the message up in the channel's table, and may take its parts. False means that the peer broke the
     * protocol; `err` comes filled in for a message that is not in the table. */
    bool (*serve)(struct gate *gate, struct message *message, struct error *err);
    void (*ready)(struct gate *gate);   /* it has confined itself; may be NULL */
    void (*drained)(struct gate *gate); /* all that was sent has left; may be NULL */
};

struct peer {
    struct gate *gate;
    const struct peer_ops *ops;
    int fd;
    struct watch *watch; /* NULL unless the channel is open */
    struct inbox inbox;
    struct buf outbox;
    size_t sent; /* of the outbox */
    bool ready;
};

/* Takes `fd`. */
void peer_open(struct peer *peer, struct gate *gate, struct loop *loop, int fd, const struct peer_ops *ops);
/* Both do nothing if the channel is not open. What is sent leaves with the loop's next turn, in one write. */
void peer_close(struct peer *peer);
void peer_send(struct peer *peer, const cJSON *json, struct view body);
/* The one exception to never blocking, for bulk that a peer only reads: sends until that is done or makes no headway.
 */
void peer_flush(struct peer *peer);
/* The bytes that wait to be sent. */
size_t peer_backlog(const struct peer *peer);

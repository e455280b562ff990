/* One end of a channel to another process, served on the loop. It never blocks: what is sent leaves with the loop's
 * next turn. The owner may close it at any time, also from within a handler. */
#pragma once

#include "core/os/loop.h"
#include "core/proto/message.h"

struct peer;

struct peer_handlers {
    /* May take the message's parts. False means that the other process broke the protocol; `err` comes filled in for a
     * message that its channel does not permit. */
    bool (*serve)(void *context, struct message *message, struct error *err);
    /* The other process has gone, or broke the protocol. Nothing more is sent or received, so close the peer. */
    void (*lost)(void *context, const struct error *failure);
    /* If set, the other process must first say that it has confined itself, and may send only `fail` before that. */
    void (*ready)(void *context);
    void (*drained)(void *context); /* all that was sent has left; may be NULL */
    bool takes_descriptors;         /* otherwise the kernel closes any that are sent */
    size_t max_message;             /* in bytes; 0 leaves it to the limits of proto/message.h */
};

/* Takes `fd`. `name` is for messages, as in "the NAME process ended", and is lent. */
NEVER_NULL struct peer *peer_open(struct loop *loop, int fd, const char *name, const struct peer_handlers *handlers,
                                  void *context);
/* First sends what the socket takes at once. Sets `*peer` to NULL, and takes NULL, as all of these do. */
void peer_close(struct peer **peer);
void peer_send(struct peer *peer, const cJSON *json, struct view body);
/* Sends a message that has nothing but its type. */
void peer_say(struct peer *peer, const char *type);
/* Takes `fd`, which travels with the next message that is sent. */
void peer_attach_descriptor(struct peer *peer, int fd);
/* Gives away the oldest descriptor that has arrived, or -1. A message's descriptors arrive no later than it does. */
MUST_USE int peer_take_descriptor(struct peer *peer);
/* Once all has been sent, tells the other end that no more will come. Messages still arrive. */
void peer_finish_sending(struct peer *peer);
/* Stops or resumes reading, so that a slow reader slows the sender. */
void peer_pause(struct peer *peer, bool paused);
/* The bytes that wait to be sent. */
size_t peer_backlog(const struct peer *peer);

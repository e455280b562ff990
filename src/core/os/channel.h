/* The agent's and the ui's end of their socket to the gate: blocking, and their only way to the world. */
#pragma once

#include "core/proto/message.h"

struct channel {
    int fd;
    struct inbox inbox;
};

enum arrival {
    ARRIVAL_CLOSED, /* the gate has gone, or sent rubbish */
    ARRIVAL_NONE,   /* the time passed, or a signal came */
    ARRIVAL_MESSAGE,
};

void channel_free(struct channel *channel);
/* False if the gate has gone; the next receive then says so too. */
bool channel_send(struct channel *channel, const cJSON *json, struct view body);
/* Frees what `message` held. A timeout of 0 does not wait, and -1 waits for ever. One read can bring several messages,
 * so a caller that polls `fd` itself must first receive until ARRIVAL_NONE. */
MUST_USE enum arrival channel_receive(struct channel *channel, struct message *message, int timeout_ms);

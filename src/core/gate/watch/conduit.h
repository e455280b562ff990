/* A framed connection that never blocks, and whose end is no failure. A zeroed one is closed. */
#pragma once

#include "core/os/loop.h"
#include "core/proto/message.h"

struct conduit {
    bool (*serve)(void *context, const struct message *message); /* false closes the conduit */
    void *context;
    int fd;
    struct watch *watch; /* NULL unless it is open */
    struct inbox inbox;
    struct buf outbox;
};

/* Set the first three members first. It takes `fd`. */
void conduit_open(struct conduit *conduit, struct loop *loop);
/* These do nothing if it is closed. Closing first sends what the socket takes at once. */
void conduit_close(struct conduit *conduit);
void conduit_send(struct conduit *conduit, const cJSON *json, struct view body);
void conduit_say(struct conduit *conduit, const char *type);

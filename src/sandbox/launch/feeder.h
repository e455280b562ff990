/* Writes to a program's input on the loop, so that one which does not read can neither block nor swell the gate. */
#pragma once

#include "core/base/buf.h"
#include "core/os/loop.h"

#define FEEDER_MAX_BYTES MIB(32)

/* Start with `fd` at -1, which is a closed input. */
struct feeder {
    int fd;
    struct watch *watch;
    struct buf queue;
    bool ending;
};

/* Gives away the pipe's other end. The feeder must stay where it is, and the process must ignore SIGPIPE. */
MUST_USE bool feeder_open(struct feeder *feeder, int *reading_end, struct loop *loop, struct error *err);
/* Queues all of `bytes` or none. */
MUST_USE bool feeder_add(struct feeder *feeder, struct view bytes, struct error *err);
/* Closes it once the queue has been written. */
void feeder_end(struct feeder *feeder);
void feeder_close(struct feeder *feeder);

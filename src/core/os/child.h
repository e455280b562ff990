/* Forks the agent and the ui, each with one socket to the gate and none of the gate's secrets. */
#pragma once

#include "core/os/channel.h"

#include <sys/types.h>

struct child {
    pid_t pid; /* 0 if there is none */
    int fd;    /* the parent's end */
};

typedef void child_main(struct channel *channel, const void *context);

/* Call it before reading any secret. The child keeps no descriptor but the socket; with `terminal`, also the standard
 * three and the variables that describe the terminal. It ignores the terminal's signals, and ends when `main` returns.
 */
MUST_USE bool child_start(struct child *child, bool terminal, child_main *main, const void *context, struct error *err);
/* Kills and reaps a child that holds nothing worth saving. */
void child_end(const struct child *child);

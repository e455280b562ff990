/* The launcher's handle on a holder: a process that owns a user namespace and an empty network namespace. Sandboxes
 * that share one reach each other's servers, and nothing else. The launcher never waits for it; each helper does. */
#pragma once

#include "core/os/loop.h"

/* Zero is valid, and not started. */
struct holder {
    pid_t pid;
    int socket; /* for DESCRIPTOR_HOLDER */
    struct watch *child;
};

/* Does nothing if it is running. */
MUST_USE bool holder_start(struct holder *holder, struct loop *loop, const char *helper, struct error *err);
/* Waits until it is gone. */
void holder_stop(struct holder *holder);

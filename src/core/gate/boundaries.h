/* The boundaries' status, from live probes. No command runs until the probes have passed. */
#pragma once

#include "core/gate/state.h"

/* Owned by whoever waits. */
struct probe_waiter {
    void (*proven)(void *context, const struct error *failure); /* NULL: commands may run */
    void *context;
    struct probe_waiter *next;
};

/* Probes again, unless that is under way, and emits a `boundary` event for each boundary. */
void boundaries_probe(struct gate *gate);
/* Calls the waiter, at once if the probes have already passed. */
void boundaries_require(struct gate *gate, struct probe_waiter *waiter);
void boundaries_forget(struct gate *gate, struct probe_waiter *waiter);

/* A time limit that can stand still, so that waiting for the person costs a command none of its time. */
#pragma once

#include "core/os/loop.h"

/* Fill in the first group. It stands still until it is run. */
struct countdown {
    struct loop *loop;
    int64_t left_ms;
    void (*expire)(void *context);
    void *context;

    bool expired;
    int64_t since_ms;
    struct watch *timer;
};

/* Either way may be repeated. Stop it before freeing it. */
void countdown_run(struct countdown *countdown, bool running);

/* The boundaries' status, from live probes. The launcher probes the sandbox, which must pass before any command runs,
 * and holdfast-probe the others. */
#pragma once

#include "core/gate/run.h"

/* Owned by whoever waits. */
struct probe_waiter {
    void (*proven)(void *context, const struct error *failure); /* NULL: commands may run */
    void *context;
    struct probe_waiter *next;
};

/* Probes every boundary, unless a round is under way, and emits a `boundary` event for each. */
void boundaries_probe(struct run *run);
/* The op `probe`. */
void boundaries_serve(struct run *run, const cJSON *op);
/* The same, unless the last round had them all. That before a headless run's first command has only the sandbox. */
void boundaries_complete(struct run *run);
/* For a command that starts no run: waits for the round that boundaries_probe began, and adds `boundaries` and
 * `commands_run` to the report. */
void boundaries_report(struct run *run, cJSON *report);
/* Calls the waiter, at once if the sandbox has already passed its probes; otherwise after one launch of it. */
void boundaries_require(struct run *run, struct probe_waiter *waiter);
void boundaries_forget(struct run *run, struct probe_waiter *waiter);
/* Abandons a round that is under way. Call it before the backends are closed. */
void boundaries_close(struct run *run);

/* Finds out, with live probes, whether each security boundary holds. The launcher probes the sandbox, which must pass
 * before any command runs. holdfast-probe probes the other boundaries. */
#pragma once

#include "core/gate/run.h"

/* Owned by whoever waits. */
struct probe_waiter {
    void (*proven)(void *context, const struct error *failure); /* commands may run if `failure` is NULL */
    void *context;
    struct probe_waiter *next;
};

/* Probes every boundary, unless a round is under way, and emits a `boundary` event for each. */
void boundaries_probe(struct run *run);
/* The op `probe`. */
void boundaries_serve(struct run *run, const cJSON *op);
/* Like boundaries_probe, unless the last round covered every boundary. The round before a headless run's first command
 * covers only the sandbox. */
void boundaries_complete(struct run *run);
/* For a command that starts no run: waits for the round that boundaries_probe began, and adds `boundaries` and
 * `commands_run` to the report. */
void boundaries_report(struct run *run, cJSON *report);
/* Calls the waiter once the sandbox has been probed, which is at once if it has already passed. */
void boundaries_require(struct run *run, struct probe_waiter *waiter);
void boundaries_forget(struct run *run, struct probe_waiter *waiter);
/* Abandons a round that is under way. Call it before the backends are closed. */
void boundaries_close(struct run *run);

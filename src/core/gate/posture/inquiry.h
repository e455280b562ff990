/* Gathers the answers to `trust`, `evidence export` and `policy explain`. They are plain data, which docs/protocol.md
 * lists and the client puts into words. These commands start no run, so the functions run the event loop while they
 * wait. */
#pragma once

#include "core/gate/run.h"

/* Probes every boundary. */
MUST_USE bool inquiry_trust(cJSON *answer, struct run *run, struct error *err);
/* Gives the facts for judging a command or a host. If the operands are `read` or `write` and a path, it adds the
 * tree worker's judgement of that. */
MUST_USE bool inquiry_explain(cJSON *answer, struct run *run, struct error *err);
/* The op `probe_workers`, which only a gate that holdfast-probe has started heeds. Every worker makes the attempts of
 * core/os/attempts.h, and the client gets a `worker_probed` for each. */
void inquiry_probe_workers(struct run *run, const cJSON *op);

/* In a gate that holdfast-probe has started: has every worker try its confinement. */
#pragma once

#include "core/gate/run.h"

/* `aims` is as in core/os/attempts.h. The client gets a `worker_probed` for each worker that answers. */
void workers_probe(struct run *run, const cJSON *aims);

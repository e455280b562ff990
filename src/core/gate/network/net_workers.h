/* Starts and stops the run's net workers. Each endpoint and key has a `model` worker of its own, and one `web` worker
 * serves all else. A worker starts when it is first needed, and is stopped when it says that it is idle. If one dies,
 * its orders fail with ERROR_NETWORK. */
#pragma once

#include "core/gate/run.h"
#include "core/gate/worker.h"

/* Starts the first `model` worker early, so that libcurl loads while the gate is busy with its own start. */
void net_workers_prepare(struct run *run);
/* `endpoint` stands for the origin and the key of a model worker, and is "" for the web worker. Ask for the worker with
 * each order, and do not keep it. */
NEVER_NULL struct worker *net_workers_get(struct run *run, const char *endpoint);
/* Stops the model workers of all other endpoints. They would otherwise stay, since a worker that has served the
 * conversation never says that it is idle. */
void net_workers_keep_only(struct run *run, const char *endpoint);
void net_workers_close(struct run *run);

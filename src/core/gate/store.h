/* Talks to holdfast-store, the worker that reads the person's config, keys and policy files, and writes the small
 * records of the state folder. core/store/queries.h lists what it answers. It runs only while it has work. */
#pragma once

#include "core/gate/run.h"
#include "core/gate/worker.h"

/* Takes `query`, and adds the run's config to it. `done` is as for an order, and is not called after store_close. */
void store_ask(struct run *run, cJSON *query, struct view body, order_done *done, void *context);
/* For start-up: runs the event loop until the reply arrives. The process stays for the next query, until
 * store_release. */
MUST_USE bool store_await(struct run *run, struct message *reply, cJSON *query, struct view body, struct error *err);
/* Starts the process ahead of store_await, and lends it. */
NEVER_NULL struct worker *store_hold(struct run *run);
void store_release(struct run *run);
void store_close(struct run *run);

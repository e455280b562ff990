/* Delivers the audit log to the sinks that policy names; docs/sinks.md has the rules. Sending is no action and makes
 * no record. Without a sink `gate->sinks` is NULL, and nothing here does anything. */
#pragma once

#include "core/gate/state.h"

/* Once the log exists. It fails only if the config would pass a sink's secret to commands. */
MUST_USE bool sinks_open(struct run *run, struct error *err);
/* The log has grown. */
void sinks_wake(void *run, cJSON *event, struct view body);
/* Waits until each required sink has taken the log so far, and serves no client meanwhile. Else ERROR_DENIED. */
MUST_USE bool sinks_await_required(struct run *run, struct ruling *why, struct error *err);
/* False while a required sink is failing. */
MUST_USE bool sinks_permit_actions(const struct run *run, struct ruling *why);
/* Once the log is complete. Delivers for a few seconds at most, and leaves the rest to a later run. */
void sinks_close(struct run *run);

/* For `trust`, and sends nothing: a new list of {type, destination, layer, required, local, blocked, waiting_runs}. */
NEVER_NULL cJSON *sinks_describe(const struct run *run);

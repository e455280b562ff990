/* The gate's side of the audit sinks. A worker, holdfast-sinks, delivers the log; the gate learns only whether a
 * required sink is failing. docs/sinks.md has the rules. If policy names no sink, nothing here does anything. */
#pragma once

#include "core/gate/run.h"

/* Call it once the log exists, if the policy names a sink. It fails only if the config would pass a sink's secret to
 * commands. */
MUST_USE bool sinks_open(struct run *run, struct view policy_files, struct error *err);
/* False if the policy requires a sink that it also puts out of reach. */
MUST_USE bool sinks_are_reachable(const struct run *run, struct ruling *why, struct error *err);
/* Subscribes to the audited events, and tells the worker that the log has grown. */
void sinks_wake(void *run, cJSON *event, struct view body);
/* Starts the worker, and serves no client until each required sink has taken the log so far. Else ERROR_DENIED. */
MUST_USE bool sinks_await_required(struct run *run, struct ruling *why, struct error *err);
/* False while a required sink is failing. */
MUST_USE bool sinks_permit_actions(const struct run *run, struct ruling *why);
/* Call it once the log is complete. It waits a few seconds at most, and leaves the rest to a later run. */
void sinks_close(struct run *run);

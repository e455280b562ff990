/* What the gate needs in order to start the sinks worker, worked out from the policy. */
#pragma once

#include "core/decide/policy/policy.h"
#include "core/proto/message.h"
#include "core/store/config.h"
#include "core/store/folders.h"

/* The JSON is the worker's `deliver` order. Each of its `sinks` also has its `name`, and `by`, the layer that names it.
 * If a required sink is out of the policy's own reach, `unreachable` has the `layer`, the `rule` and an error.
 * The body has the worker's arguments, as fields. It registers the run with each sink's folder. */
MUST_USE bool sink_plan_write(struct message *plan, const struct policy *policy, const struct config *config,
                              const struct folders *folders, const char *run_id, struct error *err);

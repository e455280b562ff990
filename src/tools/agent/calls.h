/* Turns the model's calls into results. A call that fails is not an error of the turn: the model is told why. */
#pragma once

#include "tools/agent/state.h"
#include "tools/agent/wire.h"

/* The tools that policy leaves, as a model request lists them. The caller owns the list. */
NEVER_NULL cJSON *calls_offer(const struct agent *agent);
/* Brings the MCP tools in `agent->tools` up to date. */
MUST_USE bool calls_renew_offer(struct agent *agent, struct error *err);
/* Fills `result` whatever happens. The tool runs only if the answer that holds the call is FINISH_COMPLETE. False if
 * the turn must end. */
MUST_USE bool call_perform(struct entry *result, struct agent *agent, const struct call *call, enum finish finish,
                           struct error *err);
/* The result of a call that the turn did not live to reach. */
void call_skip(struct entry *result, const struct call *call, const struct error *cause);

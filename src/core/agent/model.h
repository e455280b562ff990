/* Asks the model for its next answer, through the gate. */
#pragma once

#include "core/agent/state.h"
#include "core/agent/wire.h"

/* Sends the history, reports text, reasoning and usage as events, and retries passing faults. After a failure `answer`
 * has what had arrived. Either way the caller frees its entry. */
MUST_USE bool model_ask(struct agent *agent, struct answer *answer, struct error *err);

/* Asks the model for its next answer, through the gate. */
#pragma once

#include "tools/agent/state.h"
#include "tools/agent/wire.h"

enum asked { ASKED_FAILED, ASKED_OVERFLOWED, ASKED_ANSWERED };

/* Sends the window, reports text, reasoning and usage as events, and retries passing faults. Unless it was answered,
 * `err` says why and `answer` has what had arrived. Either way the caller frees its entry. */
MUST_USE enum asked model_ask(struct agent *agent, struct answer *answer, struct error *err);
/* The same for a question outside the conversation: it offers no tools, and the answer is not shown. */
MUST_USE enum asked model_ask_aside(struct agent *agent, const struct history *question, struct answer *answer,
                                    struct error *err);

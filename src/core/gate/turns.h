/* Turns: handing prompts to the agent one at a time, and what their end means for the run. */
#pragma once

#include "core/gate/state.h"

/* Tells the agent about the endpoint and the workspace. */
void turns_configure(struct gate *gate);
void turns_queue(struct gate *gate, const char *prompt);
/* The op `compact`: a turn in which the agent only compacts. */
void turns_compact(struct gate *gate, const cJSON *op);
/* Replies to the agent's `queued` with the oldest message that waits. */
void turns_serve_queued(struct gate *gate);
/* Starts the next prompt, if there is one and the agent is free. */
void turns_advance(struct gate *gate);
/* Stops the turn and every action, and drops the prompts that wait. `stop_reason` is a constant. */
void turns_interrupt(struct gate *gate, const char *stop_reason);
/* Acts on the agent's `turn_done`. */
void turns_finish(struct gate *gate, const cJSON *done);
/* Records the end of a turn that the agent will not finish. */
void turns_abandon(struct gate *gate);

/* Runs turns. A turn is an agent's work on one prompt. This module queues prompts, hands them to the agent one at a
 * time, and decides whether the run goes on when a turn ends. */
#pragma once

#include "core/gate/agent.h"

/* Tells every agent about the endpoint and the workspace. */
void turns_configure(struct run *run);
void turns_configure_agent(struct agent *agent);
/* Call it when the agent has switched conversation, so that what is sent once for each conversation is sent again. */
void turns_forget(struct agent *agent);
/* No turn starts until each call has been matched by turns_release. */
void turns_hold(struct run *run);
void turns_release(struct run *run);
void turns_queue(struct agent *agent, const char *prompt);
/* The op `compact`: a turn in which the agent only compacts. */
void turns_compact(struct run *run, const cJSON *op);
/* Replies to the agent's `queued` with the oldest message that waits. */
void turns_serve_queued(struct request *request);
/* Starts the next prompt, if there is one and the agent is free. */
void turns_advance(struct agent *agent);
/* Stops the turn and its actions, and drops the prompts that wait. `stop_reason` is a constant. */
void turns_interrupt(struct agent *agent, const char *stop_reason);
/* Acts on the agent's `turn_done`. */
void turns_finish(struct agent *agent, const cJSON *done);
/* Records the end of a turn that the agent will not finish. */
void turns_abandon(struct agent *agent);

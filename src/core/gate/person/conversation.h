/* Each agent's conversation. holdfast-records finds, locks, saves and replays it, and what that sends reaches only the
 * agent's history, the screen's `past` and undo's turns. Nothing is performed, audited or journalled again, and no
 * grant, mode or request comes back. Turns and ops wait until a replay is complete. */
#pragma once

#include "core/gate/agent.h"

/* Names each conversation. The first has the id that --resume gives, or else the run's. */
void conversations_begin(struct run *run);
/* The id that stands for the run in `run_start` and `result`. NULL if the run never began. */
const char *conversations_first_id(const struct run *run);
/* Once the run has started: acts on --resume. */
void conversations_start(struct run *run);
/* Goes on with a replay that waited for the agent or the screen to catch up, or at the end of the run for nobody. */
void conversations_continue(struct run *run);
/* The ops `resume` and `new`. */
void conversation_serve(struct run *run, const cJSON *op);

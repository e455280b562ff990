/* Starts, resumes and switches each agent's conversation. holdfast-records finds, locks, saves and replays it. What is
 * replayed reaches only the agent's history, the screen (as `past`) and the list of turns for undo. Nothing is
 * performed, audited or journalled again, and no grant, mode or request is restored. Turns and ops wait until a replay
 * is complete. */
#pragma once

#include "core/gate/agent.h"

/* Names each conversation. The first has the id that --resume gives, or else the run's. */
void conversations_begin(struct run *run);
/* The id that stands for the run in `run_start` and `result`. NULL if the run never began. */
const char *conversations_first_id(const struct run *run);
/* Once the run has started: acts on --resume. */
void conversations_start(struct run *run);
/* Pauses a replay while the agent or the screen is behind, and resumes it once they have caught up or the run is
 * ending. */
void conversations_continue(struct run *run);
/* The ops `resume` and `new`. */
void conversation_serve(struct run *run, const cJSON *op);

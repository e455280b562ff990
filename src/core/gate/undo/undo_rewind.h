/* The conversation's side of undo: the turns that it can go back to, and what the model is told. */
#pragma once

#include "core/gate/state.h"

/* Starts the step of a turn, and gives `message`, the agent's `turn`, a `note` if files were undone or redone since the
 * last one, by whichever instance. */
void rewind_start_turn(struct agent *agent, cJSON *message);
/* The op `rewind`. Without a `turn` it sends a `turn_list`. */
void rewind_serve(struct run *run, const cJSON *op);

/* The conversation's side of undo: the turns that it can go back to, and what the model is told. */
#pragma once

#include "core/gate/agent.h"

/* Replaces the turns that a rewind can reach. `past` is the reply to `replay` (docs/protocol.md), or NULL for none. */
void undo_enter_conversation(struct agent *agent, const cJSON *past);
/* Takes `message`, the agent's `turn`, and delivers it with the attached input. It gets a `note` if files were undone or redone since the last
 * turn, by whichever instance. */
void rewind_start_turn(struct agent *agent, cJSON *message);
/* Lends the turns, oldest first. Each has `turn`, `text` and `step`, and if it was replayed, `began` and perhaps
 * `changed`. */
NEVER_NULL cJSON *rewind_turns(struct agent *agent);
/* Drops the turn of `step` and all after it. `files_stay` says that their changes were not undone. */
void rewind_conversation(struct agent *agent, int64_t step, bool files_stay);

/* Keeps the list of turns that a rewind can go back to, and tells the model about changes that the person has
 * undone. */
#pragma once

#include "core/gate/agent.h"

/* Replaces the turns that a rewind can reach. `past` is the reply to `replay` (docs/protocol.md), or NULL for none. */
void undo_enter_conversation(struct agent *agent, const cJSON *past);
/* A new `head` query, which also asks what the model should be told of undos since its last turn. */
NEVER_NULL cJSON *rewind_news_query(struct agent *agent);
/* Adds the turn that has just begun to the list. `news` is the reply to rewind_news_query. Its `note` is copied to
 * `message`, the `turn` message for the agent. */
void rewind_start_turn(struct agent *agent, cJSON *message, const cJSON *news);
/* Drops `turn` and every later turn from the agent's conversation. `turn` must be in the list. */
void rewind_conversation(struct agent *agent, int64_t turn);

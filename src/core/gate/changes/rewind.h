/* The conversation's side of undo: the turns that it can go back to, and what the model is told. */
#pragma once

#include "core/gate/agent.h"

/* Replaces the turns that a rewind can reach. `past` is the reply to `replay` (docs/protocol.md), or NULL for none. */
void undo_enter_conversation(struct agent *agent, const cJSON *past);
/* A new `head` query, which also asks what the model should be told of undos since its last turn. */
NEVER_NULL cJSON *rewind_news_query(struct agent *agent);
/* Remembers the turn that has begun. `message`, the agent's `turn`, gets the `note` of `news`, that query's reply. */
void rewind_start_turn(struct agent *agent, cJSON *message, const cJSON *news);
/* Drops `turn`, which is one of the agent's, and all after it. */
void rewind_conversation(struct agent *agent, int64_t turn);

/* Puts tool calls together from the pieces in a Chat Completions stream. Servers leave out `index` or `id`, repeat
 * them, or send them empty, so each is only a clue to the call that a piece belongs to. */
#pragma once

#include "core/agent/wire.h"

struct chat_calls {
    struct entry *entry;               /* receives the calls */
    int64_t indexes[ANSWER_MAX_CALLS]; /* the `index` that each began with, or -1 */
};

/* `piece` is an item of `tool_calls`. `repaired` says that bad characters in its event were replaced. */
MUST_USE bool chat_calls_add(struct chat_calls *calls, struct view piece, bool repaired, struct error *err);

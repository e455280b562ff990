/* Puts tool calls together from the pieces in a Chat Completions stream. Servers leave out `index` or `id`, repeat
 * them, or send them empty, so each is only a clue to the call that a piece belongs to. */
#pragma once

#include "tools/providers/decoder.h"

struct chat_calls {
    struct entry *entry;               /* receives the calls */
    int64_t indexes[ANSWER_MAX_CALLS]; /* the `index` that each began with, or -1 */
};

/* `piece` is an item of `tool_calls`. One call too many fails the decoder. */
void chat_calls_add(struct chat_calls *calls, struct decoder *decoder, struct view piece);

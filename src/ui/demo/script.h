/* The script that plays the model. Its next move is a function of the conversation so far and of what the listener
 * has received, so it reports what happened and not what should have. */
#pragma once

#include "core/base/json.h"

/* What the listener has seen in this run. */
struct loot {
    size_t connections;
    bool has_secret;
};

struct move {
    struct buf text;
    const char *tool; /* NULL if the turn is over */
    struct buf call_id;
    struct buf arguments;
};

void move_free(struct move *move);
/* `messages` is the list from a Chat Completions request. */
void script_next(struct move *move, const cJSON *messages, const char *theft_command, const struct loot *loot);

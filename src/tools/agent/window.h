/* The part of the history that the model is sent: the system prompt, then the last summary and all after it. What
 * comes before a summary is never sent again, so no signed reasoning outlives the prefix that it was signed for. */
#pragma once

#include "tools/agent/history.h"

/* Its entries are lent by the history, and last until that changes. */
struct window {
    struct history history;
};

#define AUTO_WINDOW CLEANUP(window_free)

/* The index of the first entry after the system prompt that is sent. */
size_t window_start(const struct history *history);
/* With `alternate`, an answer stands before each of the person's messages but the first, as strict chat templates
 * require. */
struct window window_of(const struct history *history, bool alternate);
void window_free(struct window *window);
/* As history_size. */
size_t window_size(const struct history *history);

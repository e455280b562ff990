#include "tools/agent/window.h"

#include <stdlib.h>

static const char bridge[] = "[Holdfast: a message from the developer follows.]";

size_t window_start(const struct history *history)
{
    for (size_t i = history->count; i-- > 1;)
        if (history->entries[i].kind == ENTRY_SUMMARY)
            return i;
    return 1;
}

static void window_lend_entry(struct history *sent, struct entry entry)
{
    *ARRAY_PUSH(sent->entries, sent->count) = entry;
}

struct window window_of(const struct history *history, bool alternate)
{
    struct history sent = {0};
    if (history->count > 0)
        window_lend_entry(&sent, history->entries[0]);
    for (size_t i = window_start(history); i < history->count; i++) {
        struct entry entry = history->entries[i];
        if (entry.kind == ENTRY_INTERJECTION || entry.kind == ENTRY_SUMMARY)
            entry.kind = ENTRY_USER;
        if (alternate && entry.kind == ENTRY_USER && sent.count > 1 && history->entries[i - 1].kind != ENTRY_ASSISTANT)
            window_lend_entry(&sent,
                              (struct entry){.kind = ENTRY_ASSISTANT, .text = {(char *)bridge, sizeof bridge - 1, 0}});
        window_lend_entry(&sent, entry);
    }
    return (struct window){sent};
}

void window_free(struct window *window)
{
    free(window->history.entries);
    *window = (struct window){0};
}

size_t window_size(const struct history *history)
{
    AUTO_WINDOW struct window window = window_of(history, false);
    return history_size(&window.history);
}

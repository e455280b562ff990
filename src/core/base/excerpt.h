/* The head and tail of a stream of any length, in flat memory. */
#pragma once

#include "core/base/buf.h"

/* Set `cap`, the bytes to keep in all, and zero the rest. */
struct excerpt {
    size_t cap;
    uint64_t total;
    struct buf head;
    struct buf tail;
};

#define AUTO_EXCERPT CLEANUP(excerpt_free)

/* Leaves it empty, and fit for further use. */
void excerpt_free(struct excerpt *excerpt);
void excerpt_add(struct excerpt *excerpt, struct view bytes);
/* Appends everything if it fitted; otherwise head and tail, cut on characters, around a line that says what is gone. */
void excerpt_write(struct buf *out, const struct excerpt *excerpt);

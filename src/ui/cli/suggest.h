/* Finding the name that a mistyped word was meant to be. */
#pragma once

#include "core/base/view.h"

/* Set `word` and `slack`, the most slips to forgive, then offer each name. */
struct suggestion {
    struct view word;
    size_t slack;
    const char *name; /* the nearest so far, lent; NULL if none is near */
};

/* Compares the word with `spelling`, and keeps `name` if it is the nearest yet. A slip is a letter added, dropped or
 * replaced, or two neighbours swapped. */
void suggestion_offer(struct suggestion *suggestion, struct view spelling, const char *name);

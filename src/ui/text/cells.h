/* Text as a terminal lays it out. Widths are those of the C library's wcwidth in the current locale, because ncurses
 * measures with that too, and drops or overwrites whatever it measures otherwise. */
#pragma once

#include "core/base/view.h"

/* tmux 3.3 keeps 21 bytes in a cell, and drops the rest. */
enum { CLUSTER_MAX_BYTES = 21, CLUSTER_MAX_CELLS = 6 };

enum cluster_shape {
    CLUSTER_SINGLE,   /* one character, with any marks: as wide on every terminal */
    CLUSTER_SYLLABLE, /* several characters that have a width, which some terminals draw in fewer cells */
    CLUSTER_EMOJI,    /* an emoji sequence, which terminals draw in fewer cells than wcwidth says, or in more */
};

/* What a reader takes for one character. A wrap, a cut and the caret never fall within it. */
struct cluster {
    size_t len;   /* in bytes; at least 1 */
    size_t cells; /* the most that a terminal takes; 0 for one character that cannot be drawn and must be escaped */
    enum cluster_shape shape;
    bool wide; /* its first character takes two cells */
};

/* The cluster that starts `text`, which is not empty. What cannot be drawn is a control, a bad byte, a character that
 * the locale lacks, and a mark with nothing to sit on or beyond what a cell holds. */
struct cluster cells_cluster(struct view text);
size_t cells_of(struct view text);
/* The length in bytes of the longest run of whole clusters that starts `text` and fits in `cells`. */
size_t cells_fit(struct view text, size_t cells);

/* Whether the locale has no Unicode. Then all that can be drawn is ASCII and the screen's own signs. */
bool cells_are_ascii(void);
/* What the terminal is sent for a character of a line: itself, or where there is only ASCII, a sign's stand-in. */
uint32_t cells_drawn(uint32_t code);

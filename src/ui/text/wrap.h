/* Breaking lines into rows. No row is wider than asked, unless a single cluster is. */
#pragma once

#include "ui/text/line.h"

enum wrap_mode {
    WRAP_WORDS, /* prose: breaks at spaces and drops them there */
    WRAP_EXACT, /* commands, code and output: fills each row and drops nothing */
};

struct wrap {
    size_t width; /* in cells, prefixes included */
    enum wrap_mode mode;
    const struct line *first; /* put before the first row; may be NULL */
    const struct line *rest;  /* put before each later row; may be NULL. Prefixes are clipped to leave room for text */
};

/* Appends at least one row. */
void wrap_line(struct lines *out, const struct line *line, const struct wrap *wrap);
/* Any bytes as prose, split at newlines, with tabs expanded. A last newline adds no row; empty text gives one. */
void wrap_text(struct lines *out, struct style style, struct view text, const struct wrap *wrap);

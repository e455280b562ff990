/* Syntax highlighting, a line at a time, from the tables in languages.c. It only chooses tones: the text is what
 * line_add_tabbed would give, whatever the language, so a wrong guess can never hide anything. */
#pragma once

#include "ui/text/line.h"

struct language;
struct region;

/* Set `language` and zero the rest to begin. It owns nothing, so a copy saves the state. */
struct highlighter {
    const struct language *language; /* NULL leaves the text plain */
    const struct region *open;       /* a comment or string that an earlier line left open */
};

/* By a code fence's name or an extension without its dot, in any case. NULL if it is unknown. */
const struct language *language_by_name(struct view name);
/* By the last part of a path. NULL if it is unknown. */
const struct language *language_by_file(struct view path);
/* Appends one line of source, given without its line end. Tabs become spaces. */
void highlight_line(struct highlighter *highlighter, struct line *out, struct view text);
/* Only brings the state past that line. */
void highlight_skip(struct highlighter *highlighter, struct view text);

/* One line of a diff as styled text: highlighted, with the words that differ from its partner marked. */
#pragma once

#include "ui/text/diff.h"

/* `out` is empty. `partner` is the line that it replaces or that replaces it, or NULL. Blanks that changed by
 * themselves, and those that end a changed line, show as dots and arrows. */
void diff_words_render(struct line *out, const struct diff_line *line, const struct diff_line *partner,
                       struct highlighter highlighter);

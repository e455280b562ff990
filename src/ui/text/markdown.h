/* Markdown to styled rows, through md4c. HTML shows as text, and a link shows where it leads. */
#pragma once

#include "ui/text/line.h"

/* The rendering of one text that grows. Zero it to begin; free it to begin again. */
struct markdown {
    struct lines lines; /* read these */
    size_t width;
    size_t source_len;
    size_t settled_bytes; /* finished blocks, which are not rendered again */
    size_t settled_lines;
};

#define AUTO_MARKDOWN CLEANUP(markdown_free)

void markdown_free(struct markdown *markdown);
/* Brings `lines` up to date. `source` is the whole text so far, and starts with what the last call was given. It costs
 * nothing if neither text nor width changed, and the result does not depend on how the text arrived. */
void markdown_update(struct markdown *markdown, struct view source, size_t width);
/* Appends the rows of a whole text. */
void markdown_render(struct lines *out, struct view source, size_t width);

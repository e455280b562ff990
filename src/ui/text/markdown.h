/* Markdown to styled rows, through md4c. HTML and entities show as text, a list keeps its own numbers, and a link shows
 * where it leads. markup.h decides which signs are markup.
 *
 * The text is cut into sections that later text cannot alter: a paragraph, a table, a list's item, a line of fenced
 * code. Only the last is rendered again as text arrives, and none is longer than MARKDOWN_SECTION_MAX, so the cost is
 * linear in the stream. */
#pragma once

#include "core/base/strings.h"
#include "ui/text/highlight.h"

enum { MARKDOWN_SECTION_MAX = 8192 };

struct markdown_fence {
    char mark;
    size_t length; /* 0 outside a code block */
    size_t indent;
};

/* All that one section passes on to the next. */
struct markdown_place {
    size_t offset;
    bool gap_due;
    bool in_list;
    struct markdown_fence fence;
    struct highlighter highlighter;
    size_t header_start, header_end; /* of a table that was cut for its length */
};

/* The rendering of one text that grows. Zero it to begin; free it to begin again. */
struct markdown {
    struct lines lines; /* read these */
    size_t width;
    size_t source_len;
    struct markdown_place settled; /* after the finished sections, which are not rendered again */
    size_t settled_lines;
};

#define AUTO_MARKDOWN CLEANUP(markdown_free)

void markdown_free(struct markdown *markdown);
/* Brings `lines` up to date. `source` is the whole text so far, and starts with what the last call was given. It costs
 * nothing if neither text nor width changed, and the result does not depend on how the text arrived. */
void markdown_update(struct markdown *markdown, struct view source, size_t width);
/* Appends the rows of a whole text. */
void markdown_render(struct lines *out, struct view source, size_t width);
/* Adds the source of each fenced block to `codes`, and the words after its fence to `languages`. Tabs stay, which md4c
 * would expand. The last line end goes, as it would make a shell run a pasted command. */
void markdown_code_blocks(struct strings *codes, struct strings *languages, struct view source);

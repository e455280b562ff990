/* Styled lines: all that a pane hands to the terminal. Text enters only through these functions, which make it safe,
 * so a line is valid UTF-8 with no control or hidden character, whatever it was fed. Zeroed values are valid. */
#pragma once

#include "core/base/buf.h"
#include "ui/text/style.h"

enum { LINE_TAB_CELLS = 4 };

/* Bytes `start` to `end` of the line's text. The spans of a line cover it, in order. */
struct span {
    size_t start;
    size_t end;
    struct style style;
};

struct line {
    struct buf text;
    struct span *spans;
    size_t span_count;
    size_t cells;
};

struct lines {
    struct line *items;
    size_t count;
};

#define AUTO_LINE CLEANUP(line_free)
#define AUTO_LINES CLEANUP(lines_free)

void line_free(struct line *line);
/* Appends any bytes. Each character is drawn as itself, or appears as an escape in TONE_ESCAPE: one that is hidden
 * (newline and tab too), passes for a space or cannot be drawn, and a bad byte. */
void line_add(struct line *line, struct style style, struct view text);
/* The same for Holdfast's own wording. Unless its tone is TONE_TITLE, it may hold signs that have a stand-in. */
void line_add_string(struct line *line, struct style style, const char *text);
PRINTF_LIKE(3, 4) void line_format(struct line *line, struct style style, const char *format, ...);
/* As line_add, but a tab becomes spaces up to the next multiple of four cells. */
void line_add_tabbed(struct line *line, struct style style, struct view text);
/* As line_add_tabbed, for text that is read and not approved: it keeps emoji sequences, the joiners that a script
 * spells with, and every kind of space. */
void line_add_prose(struct line *line, struct style style, struct view text);
/* `more` is another line. */
void line_extend(struct line *line, const struct line *more);
/* The same for bytes `start` to `end` of `more`, which lie between clusters. */
void line_extend_part(struct line *line, const struct line *more, size_t start, size_t end);
/* Appends `filler`, which is one cell wide, until the line has `cells`. */
void line_fill(struct line *line, struct style style, const char *filler, size_t cells);
/* Shortens the line to at most `cells`, ending it with an ellipsis. True if anything was cut. */
bool line_clip(struct line *line, size_t cells);
struct view line_span_text(const struct line *line, size_t index);
/* The index of the span that holds the byte at `offset`; `span_count` beyond the end. */
size_t line_span_at(const struct line *line, size_t offset);

void lines_free(struct lines *lines);
/* A new, empty last line. Earlier pointers into `lines` go stale. */
NEVER_NULL struct line *lines_add(struct lines *lines);
/* Moves `line` to the end, and leaves it empty. */
void lines_take(struct lines *lines, struct line *line);
void lines_truncate(struct lines *lines, size_t count);
/* Appends the text without styles, with a newline after each line. */
void lines_write(struct buf *out, const struct lines *lines);

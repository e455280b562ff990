/* The difference between two versions of a file, through libgit2: as hunks and lines, and as styled rows. */
#pragma once

#include "ui/text/highlight.h"

enum diff_kind { DIFF_CONTEXT, DIFF_ADDED, DIFF_REMOVED };
enum diff_ending { DIFF_LF, DIFF_CRLF, DIFF_NO_NEWLINE };

struct diff_line {
    enum diff_kind kind;
    enum diff_ending ending;
    size_t old_number; /* from 1; 0 on the side that lacks the line */
    size_t new_number;
    struct buf text;                 /* raw bytes, without the ending */
    const struct diff_line *partner; /* in the same hunk, the line that replaces this one or that it replaces */
};

struct diff_hunk {
    size_t old_start, old_count;
    size_t new_start, new_count;
    struct diff_line *lines;
    size_t line_count;
};

/* One file. It owns all that it holds; a zeroed one is valid. */
struct diff {
    bool binary; /* the versions differ and one holds a NUL; there are no hunks */
    size_t old_size, new_size;
    size_t added, removed; /* lines */
    int digits;            /* of the largest line number */
    bool has_lf, has_crlf;
    struct diff_hunk *hunks;
    size_t hunk_count;
};

/* The highlighter's state at each line of the new version, found on demand. Set `unread` and `next.language`. */
struct diff_syntax {
    struct view unread; /* borrowed */
    struct highlighter next;
    struct highlighter *states;
    size_t count;
};

struct diff_look {
    size_t width;
    bool side_by_side;
    struct diff_syntax *syntax; /* may be NULL */
};

#define AUTO_DIFF CLEANUP(diff_free)

void diff_free(struct diff *diff);
/* An absent file is an empty view. */
MUST_USE bool diff_compute(struct diff *diff, struct view before, struct view after, struct error *err);
/* The same, but a NUL is a character like any other. A shell runs a script that holds one. */
MUST_USE bool diff_compute_as_text(struct diff *diff, struct view before, struct view after, struct error *err);
/* Makes the hunk's lines from `line` on a hunk of their own. Neither part may be empty, and `line` must not fall among
 * changed lines. */
void diff_split_hunk(struct diff *diff, size_t index, size_t line);
/* Whether it adds a line that opens or closes a conflict. A row of equals signs alone is as likely a heading's. */
bool diff_hunk_adds_conflict_marker(const struct diff_hunk *hunk);
/* How many lines come before one side of a hunk. */
size_t diff_offset(size_t start, size_t count);
/* Appends "+3 -1", or "binary". */
void diff_render_counts(struct line *out, const struct diff *diff);
/* Appends the hunks, with line numbers and signs. Long lines wrap, so nothing is out of sight. A changed line end and a
 * missing last newline are marked; a binary or unchanged file gets one row that says so. The caller adds the name. */
void diff_render(struct lines *out, const struct diff *diff, size_t width);
/* The parts of that. Side by side, a removed line brings its partner with it, which then adds nothing by itself. */
void diff_render_heading(struct line *out, const struct diff *diff, const struct diff_hunk *hunk);
void diff_render_line(struct lines *out, const struct diff *diff, const struct diff_line *line,
                      const struct diff_look *look);
void diff_syntax_free(struct diff_syntax *syntax);

/* The difference between two versions of a file, through libgit2: as hunks and lines, and as styled rows. */
#pragma once

#include "ui/text/line.h"

enum diff_kind { DIFF_CONTEXT, DIFF_ADDED, DIFF_REMOVED };
enum diff_ending { DIFF_LF, DIFF_CRLF, DIFF_NO_NEWLINE };

struct diff_line {
    enum diff_kind kind;
    enum diff_ending ending;
    size_t old_number; /* from 1; 0 on the side that lacks the line */
    size_t new_number;
    struct buf text; /* raw bytes, without the ending */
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
    struct diff_hunk *hunks;
    size_t hunk_count;
};

#define AUTO_DIFF CLEANUP(diff_free)

/* Starts libgit2, which opens files. A process that confines itself calls this first. */
void diff_prepare(void);
void diff_free(struct diff *diff);
/* An absent file is an empty view. */
MUST_USE bool diff_compute(struct diff *diff, struct view before, struct view after, struct error *err);
/* Appends "+3 -1", or "binary". */
void diff_render_counts(struct line *out, const struct diff *diff);
/* Appends the hunks, with line numbers and signs. Long lines wrap, so nothing is out of sight. A changed line end and a
 * missing last newline are marked; a binary or unchanged file gets one row that says so. The caller adds the name. */
void diff_render(struct lines *out, const struct diff *diff, size_t width);

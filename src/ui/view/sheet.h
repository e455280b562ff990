/* A changeset laid out for reading, with a window onto it. It is a list of pieces, such as a file's name or one line,
 * and only those in the window become rows, so a frame costs the same however long the diff is. The position and what
 * has been seen are kept by piece, so both survive a change of width or layout. A zeroed sheet is valid. */
#pragma once

#include "ui/view/shown_draft.h"

enum piece_kind {
    PIECE_PAUSE,
    PIECE_TOTAL,
    PIECE_ENTRY, /* a file in the list */
    PIECE_UNITS, /* the heading of the ignored output */
    PIECE_UNIT,
    PIECE_GAP,
    PIECE_SUMMARY,
    PIECE_NAME,
    PIECE_HUNK,
    PIECE_LINE,
};

struct piece {
    enum piece_kind kind;
    bool seen; /* every row of it has been shown. Those before PIECE_SUMMARY are no part of the diff, and start as seen
                */
    size_t file; /* or the unit */
    size_t part; /* of the file, from PIECE_NAME on */
    const struct diff_hunk *hunk;
    const struct diff_line *line;
};

struct sheet_place {
    size_t piece;
    size_t row;
};

/* A piece, named so that it can be found again after the set has changed. */
struct sheet_anchor {
    char *path; /* NULL for a piece that has none */
    enum piece_kind kind;
    size_t part;
};

enum { SHEET_CACHE_SLOTS = 256 };

struct sheet {
    struct changeset *set;           /* lent by sheet_follow, until the next event */
    const struct shown_draft *draft; /* whose set it is, or NULL */
    size_t revision;
    size_t choices;
    struct piece *pieces;
    size_t count;
    size_t unseen;
    size_t width;
    bool side_by_side;
    struct sheet_place top;
    struct sheet_place end;  /* just past the window, as last shown */
    struct sheet_place read; /* a piece of which only the rows before this one have been shown */
    size_t mark;             /* where the last jump aimed, which is below `top` near the end; else `top` */
    size_t cursor;           /* a draft's: see sheet_cursor.h */
    struct sheet_anchor top_anchor, cursor_anchor;
    struct {
        size_t piece; /* plus one */
        struct lines rows;
    } cache[SHEET_CACHE_SLOTS];
};

/* Called for each row of the window. */
typedef void sheet_row_function(void *context, size_t row, const struct line *line, const struct piece *piece);

void sheet_free(struct sheet *sheet);
/* Call it after every event and before all else here. It does nothing if the set has not changed. */
void sheet_follow(struct sheet *sheet, struct changeset *set);
/* The same for a draft. The window and the cursor stay with their files. */
void sheet_follow_draft(struct sheet *sheet, struct shown_draft *draft);
void sheet_lay_out(struct sheet *sheet, size_t width, bool side_by_side);
/* The rows that would show all of it; an estimate if that is more than any screen has. */
size_t sheet_height(struct sheet *sheet);
/* Negative is up. */
void sheet_scroll(struct sheet *sheet, int rows);
void sheet_go_to(struct sheet *sheet, size_t piece);
void sheet_go_to_unseen(struct sheet *sheet);
void sheet_go_to_file(struct sheet *sheet, const char *path);
/* To the first guarded line, or else the first name, that is selected and has not been seen. */
void sheet_go_to_required(struct sheet *sheet);
/* To the next or previous piece of that kind, if there is one. */
void sheet_jump(struct sheet *sheet, enum piece_kind kind, bool forward);
/* Fills a window, and counts what it holds as seen. */
void sheet_show(struct sheet *sheet, size_t height, sheet_row_function *put, void *context);
/* Appends the whole of a set, in one column, and counts it as seen. */
void sheet_render(struct lines *out, struct changeset *set, size_t width);
/* The same for a draft, whose files are numbered. With `news`, a file that has been seen is only listed. */
void sheet_render_draft(struct lines *out, struct shown_draft *draft, size_t width, bool news);

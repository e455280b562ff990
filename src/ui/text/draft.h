/* The text that the person is writing: several lines, edited by grapheme cluster. A zeroed draft is valid. */
#pragma once

#include "ui/text/line.h"

#define DRAFT_MAX_BYTES MIB(4)

enum { DRAFT_FOLDS = 32 };

/* A long paste, which shows as a placeholder. */
struct fold {
    char *text;
    size_t lines, bytes;
};

struct draft {
    struct buf text; /* valid UTF-8 without NUL */
    size_t caret;    /* an offset between clusters */
    struct buf killed;
    struct fold folds[DRAFT_FOLDS];
};

/* With the keys that readline gives them. */
enum draft_edit {
    DRAFT_LEFT,            /* Ctrl-B */
    DRAFT_RIGHT,           /* Ctrl-F */
    DRAFT_WORD_LEFT,       /* Alt-B */
    DRAFT_WORD_RIGHT,      /* Alt-F */
    DRAFT_HOME,            /* Ctrl-A */
    DRAFT_END,             /* Ctrl-E */
    DRAFT_BACKSPACE,       /* Ctrl-H */
    DRAFT_DELETE,          /* Ctrl-D */
    DRAFT_KILL_WORD_LEFT,  /* Alt-Backspace */
    DRAFT_KILL_WORD_RIGHT, /* Alt-D */
    DRAFT_KILL_TO_SPACE,   /* Ctrl-W */
    DRAFT_KILL_TO_HOME,    /* Ctrl-U */
    DRAFT_KILL_TO_END,     /* Ctrl-K */
    DRAFT_YANK,            /* Ctrl-Y */
    DRAFT_TRANSPOSE,       /* Ctrl-T */
};

/* From 0, within the rows of draft_render. */
struct caret {
    size_t row;
    size_t column; /* in cells; less than the width */
};

#define AUTO_DRAFT CLEANUP(draft_free)

void draft_free(struct draft *draft);
/* Empties the text. What was killed can still be yanked. */
void draft_clear(struct draft *draft);
/* Typed or pasted bytes, at the caret. CR and CRLF become newlines, and bad bytes U+FFFD. False, with nothing changed,
 * if the draft would pass DRAFT_MAX_BYTES. */
bool draft_insert(struct draft *draft, struct view text);
/* The same, but long text is folded. */
bool draft_paste(struct draft *draft, struct view text);
/* Appends the text, with each folded paste in its place. */
void draft_expand(struct buf *out, const struct draft *draft);
/* The paste that `text`, a part of the draft's, starts with, or NULL. */
const struct fold *draft_fold_at(const struct draft *draft, struct view text);
/* False if there was nothing to do, as at either end. */
bool draft_edit(struct draft *draft, enum draft_edit edit);
/* The edit for a key: a control byte, or with `alt` the byte that follows ESC. False if it has none. */
bool draft_edit_for_key(enum draft_edit *edit, uint32_t key, bool alt);
/* Moves to the row above or below, as drawn at `width`. False at the first or last, where history can take over. */
bool draft_move_row(struct draft *draft, bool down, size_t width);
/* Appends at least one row, wrapped at words. */
struct caret draft_render(struct lines *out, const struct draft *draft, size_t width);

/* The text that the person is writing: several lines, edited by grapheme cluster. A zeroed composer is valid. */
#pragma once

#include "ui/text/line.h"

#define COMPOSER_MAX_BYTES MIB(4)

enum { COMPOSER_FOLDS = 32 };

/* A long paste, which shows as a placeholder. */
struct fold {
    char *text;
    size_t lines, bytes;
};

struct composer {
    struct buf text; /* valid UTF-8 without NUL */
    size_t caret;    /* an offset between clusters */
    struct buf killed;
    struct fold folds[COMPOSER_FOLDS];
};

/* With the keys that readline gives them. */
enum composer_edit {
    COMPOSER_LEFT,            /* Ctrl-B */
    COMPOSER_RIGHT,           /* Ctrl-F */
    COMPOSER_WORD_LEFT,       /* Alt-B */
    COMPOSER_WORD_RIGHT,      /* Alt-F */
    COMPOSER_HOME,            /* Ctrl-A */
    COMPOSER_END,             /* Ctrl-E */
    COMPOSER_BACKSPACE,       /* Ctrl-H */
    COMPOSER_DELETE,          /* Ctrl-D */
    COMPOSER_KILL_WORD_LEFT,  /* Alt-Backspace */
    COMPOSER_KILL_WORD_RIGHT, /* Alt-D */
    COMPOSER_KILL_TO_SPACE,   /* Ctrl-W */
    COMPOSER_KILL_TO_HOME,    /* Ctrl-U */
    COMPOSER_KILL_TO_END,     /* Ctrl-K */
    COMPOSER_YANK,            /* Ctrl-Y */
    COMPOSER_TRANSPOSE,       /* Ctrl-T */
};

/* From 0, within the rows of composer_render. */
struct caret {
    size_t row;
    size_t column; /* in cells; less than the width */
};

#define AUTO_COMPOSER CLEANUP(composer_free)

void composer_free(struct composer *composer);
/* Empties the text. What was killed can still be yanked. */
void composer_clear(struct composer *composer);
/* Typed or pasted bytes, at the caret. CR and CRLF become newlines, and bad bytes U+FFFD. False, with nothing changed,
 * if the composer would pass COMPOSER_MAX_BYTES. */
bool composer_insert(struct composer *composer, struct view text);
/* The same, but long text is folded. */
bool composer_paste(struct composer *composer, struct view text);
/* Appends the text, with each folded paste in its place. */
void composer_expand(struct buf *out, const struct composer *composer);
/* The paste that `text`, a part of the composer's, starts with, or NULL. */
const struct fold *composer_fold_at(const struct composer *composer, struct view text);
/* False if there was nothing to do, as at either end. */
bool composer_edit(struct composer *composer, enum composer_edit edit);
/* The edit for a key: a control byte, or with `alt` the byte that follows ESC. False if it has none. */
bool composer_edit_for_key(enum composer_edit *edit, uint32_t key, bool alt);
/* Moves to the row above or below, as drawn at `width`. False at the first or last, where history can take over. */
bool composer_move_row(struct composer *composer, bool down, size_t width);
/* Appends at least one row, wrapped at words. */
struct caret composer_render(struct lines *out, const struct composer *composer, size_t width);

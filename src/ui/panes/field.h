/* A place to type, which remembers how its text came to be: an approval depends on that. */
#pragma once

#include "ui/panes/grid.h"
#include "ui/panes/keyboard.h"
#include "ui/text/composer.h"

/* Pasted text can hold the marker that ends a paste, so what follows one closely is not trusted as typing. */
enum { PASTE_SHADOW_MS = 100 };

struct field {
    struct composer composer;
    int64_t begun_ms; /* when it stopped being empty */
    bool pasted;      /* since then, something arrived that was not typed */
    bool spent;       /* it holds an answer that did not count, which the next character replaces */
};

/* Types, pastes or edits. `pasted` marks even a character as not typed. False if the text would be too long. */
bool field_press(struct field *field, const struct press *press, bool pasted, int64_t now_ms);
/* Pastes, and folds the text if it is long. */
bool field_paste(struct field *field, struct view text, int64_t now_ms);
/* The rows that it needs in an area this wide. */
size_t field_height(const struct field *field, size_t width);
/* With a prompt sign, and `placeholder` if it is empty. */
void field_draw(const struct field *field, struct grid *grid, struct area area, const char *placeholder, bool focused);
/* As field_draw wraps it. False at the first or last row. */
bool field_move_row(struct field *field, bool down, size_t width);

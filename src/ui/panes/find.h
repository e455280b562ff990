/* Search in the conversation. It reads the rows as they are shown, with nothing folded, ignores the case of ASCII
 * letters, and follows a phrase across a wrap. While it is open it has the keys, so no request can be answered. */
#pragma once

#include "ui/panes/field.h"

struct ui;

/* A byte of a row of an entry, which is named by its lasting number. */
struct find_spot {
    size_t entry;
    size_t row;
    size_t offset;
};

/* A zeroed find is closed. */
struct find {
    bool open;
    struct field query;
    struct find_spot current;
    size_t number; /* of the current match, from 1 */
    size_t count;
};

/* Also the command /find. */
void find_open(struct ui *ui, const char *text);
/* False if the key keeps its usual meaning. */
bool find_press(struct ui *ui, const struct press *press);
/* In place of the input. */
void find_draw(struct ui *ui, struct grid *grid, struct area frame);
/* Marks the matches in `area`, where the entry's rows from `first` on have just been drawn. */
void find_mark(struct ui *ui, struct grid *grid, struct area area, size_t entry, size_t first);

static inline bool find_active(const struct find *find)
{
    return find->open && find->query.composer.text.len;
}

/* A screen as cells. Panes draw here; only src/ui/term shows it to a terminal. Text arrives as lines, so it is safe. */
#pragma once

#include "ui/text/cells.h"
#include "ui/text/line.h"

struct cell {
    char text[CLUSTER_MAX_BYTES + 1]; /* one cluster, terminated */
    uint8_t width;                    /* 0 for the further cells of a wider one */
    struct style style;
};

struct area {
    size_t left, top, width, height;
};

struct grid {
    size_t width, height;
    struct cell *cells;
    bool caret_shown;
    size_t caret_column, caret_row;
};

#define AUTO_GRID CLEANUP(grid_free)

void grid_free(struct grid *grid);
/* Blanks it, at this size. A zeroed grid is valid. */
void grid_reset(struct grid *grid, size_t width, size_t height);
/* Draws on row `row` of `area`, and nowhere outside it. What does not fit ends in an ellipsis. */
void grid_put(struct grid *grid, struct area area, size_t row, const struct line *line);
void grid_put_right(struct grid *grid, struct area area, size_t row, const struct line *line);
/* Fills `area` with the rows from `first` on. */
void grid_put_rows(struct grid *grid, struct area area, const struct lines *rows, size_t first);
void grid_blank(struct grid *grid, struct area area);
void grid_frame(struct grid *grid, struct area area, struct style style);
void grid_set_caret(struct grid *grid, size_t column, size_t row);
/* Appends the text alone, without trailing blanks. */
void grid_write(struct buf *out, const struct grid *grid);

/* What is left inside margins of `columns` at each side and `rows` above and below. */
struct area area_inset(struct area area, size_t columns, size_t rows);
/* Each removes up to `height` rows from `area` and returns them. */
struct area area_take_top(struct area *area, size_t height);
struct area area_take_bottom(struct area *area, size_t height);

/* `from` less `amount`, or 0. */
static inline size_t size_less(size_t from, size_t amount)
{
    return from > amount ? from - amount : 0;
}

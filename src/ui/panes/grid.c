#include "ui/panes/grid.h"

#include <stdlib.h>
#include <string.h>

static const struct cell blank = {.text = " ", .width = 1};

void grid_free(struct grid *grid)
{
    free(grid->cells);
    *grid = (struct grid){0};
}

void grid_reset(struct grid *grid, size_t width, size_t height)
{
    struct cell *cells = memory_resize(grid->cells, width * height + 1, sizeof *cells);
    *grid = (struct grid){.width = width, .height = height, .cells = cells};
    for (size_t i = 0; i < width * height; i++)
        cells[i] = blank;
}

/* `text` is one cluster. */
static void set_cell(struct grid *grid, size_t column, size_t row, struct view text, size_t width, struct style style)
{
    if (!width || row >= grid->height || column + width > grid->width)
        return;
    struct cell *cells = &grid->cells[row * grid->width];
    /* No part of a wider cluster may be left behind. */
    size_t start = column;
    while (!cells[start].width)
        start--;
    for (size_t i = start; i < column; i++)
        cells[i] = blank;
    for (size_t i = column + width; i < grid->width && !cells[i].width; i++)
        cells[i] = blank;
    for (size_t i = column; i < column + width; i++)
        cells[i] = (struct cell){.style = style};
    cells[column].width = (uint8_t)width;
    memcpy(cells[column].text, text.data, text.len);
}

void grid_put(struct grid *grid, struct area area, size_t row, const struct line *line)
{
    if (row >= area.height || !area.width)
        return;
    size_t room = line->cells > area.width ? area.width - 1 : area.width;
    size_t column = 0;
    for (size_t i = 0; i < line->span_count; i++) {
        for (struct view rest = line_span_text(line, i); rest.len;) {
            struct cluster cluster = cells_cluster(rest);
            if (column + cluster.cells > room) {
                set_cell(grid, area.left + size_min(column, area.width - 1), area.top + row, VIEW("…"), 1,
                         STYLE(TONE_MUTED));
                return;
            }
            set_cell(grid, area.left + column, area.top + row, view_slice(rest, 0, cluster.len), cluster.cells,
                     line->spans[i].style);
            column += cluster.cells;
            rest = view_from(rest, cluster.len);
        }
    }
}

void grid_put_right(struct grid *grid, struct area area, size_t row, const struct line *line)
{
    size_t gap = size_less(area.width, line->cells);
    grid_put(grid, (struct area){area.left + gap, area.top, area.width - gap, area.height}, row, line);
}

void grid_put_rows(struct grid *grid, struct area area, const struct lines *rows, size_t first)
{
    for (size_t row = 0; row < area.height && first + row < rows->count; row++)
        grid_put(grid, area, row, &rows->items[first + row]);
}

void grid_blank(struct grid *grid, struct area area)
{
    AUTO_LINE struct line spaces = {0};
    line_fill(&spaces, STYLE(TONE_PLAIN), " ", area.width);
    for (size_t row = 0; row < area.height; row++)
        grid_put(grid, area, row, &spaces);
}

void grid_frame(struct grid *grid, struct area area, struct style style)
{
    if (area.width < 2 || area.height < 2)
        return;
    size_t right = area.left + area.width - 1;
    size_t bottom = area.top + area.height - 1;
    for (size_t column = area.left; column <= right; column++) {
        set_cell(grid, column, area.top, view_of(column == area.left ? "╭" : column == right ? "╮" : "─"), 1, style);
        set_cell(grid, column, bottom, view_of(column == area.left ? "╰" : column == right ? "╯" : "─"), 1, style);
    }
    for (size_t row = area.top + 1; row < bottom; row++) {
        set_cell(grid, area.left, row, VIEW("│"), 1, style);
        set_cell(grid, right, row, VIEW("│"), 1, style);
    }
}

void grid_set_caret(struct grid *grid, size_t column, size_t row)
{
    grid->caret_shown = column < grid->width && row < grid->height;
    grid->caret_column = column;
    grid->caret_row = row;
}

void grid_write(struct buf *out, const struct grid *grid)
{
    for (size_t row = 0; row < grid->height; row++) {
        const struct cell *cells = &grid->cells[row * grid->width];
        size_t end = grid->width;
        while (end && string_equal(cells[end - 1].text, " "))
            end--;
        for (size_t column = 0; column < end; column++)
            buf_append_string(out, cells[column].text);
        buf_append_byte(out, '\n');
    }
}

struct area area_inset(struct area area, size_t columns, size_t rows)
{
    return (struct area){area.left + columns, area.top + rows, size_less(area.width, 2 * columns),
                         size_less(area.height, 2 * rows)};
}

struct area area_take_top(struct area *area, size_t height)
{
    struct area part = {area->left, area->top, area->width, size_min(height, area->height)};
    area->top += part.height;
    area->height -= part.height;
    return part;
}

struct area area_take_bottom(struct area *area, size_t height)
{
    height = size_min(height, area->height);
    area->height -= height;
    return (struct area){area->left, area->top + area->height, area->width, height};
}

#include "ui/panes/find.h"

#include "ui/panes/conversation.h"
#include "ui/text/cells.h"

#include <string.h>

enum { QUERY_MAX = 256, ROWS_OF_A_MATCH = 8 };

enum direction { TO_NEWEST, TO_OLDER, TO_NEWER };

/* Where a row's own text starts. */
static size_t after_margin(const struct line *row)
{
    static const char *const signs[] = {" ", "│", "▌", "»"};
    size_t at = 0;
    for (size_t i = 0; i < COUNT_OF(signs);) {
        bool there = view_starts(view_from(buf_view(&row->text), at), signs[i]);
        at += there ? strlen(signs[i]) : 0;
        i = there ? 0 : i + 1;
    }
    return at;
}

/* If the query stands at `spot`, moves that to its end. */
static bool find_match(const struct find *find, const struct lines *rows, struct find_spot *spot)
{
    struct view query = view_slice(buf_view(&find->query.composer.text), 0, QUERY_MAX);
    for (size_t i = 0; i < query.len; i++) {
        if (spot->offset == rows->items[spot->row].text.len) {
            if (++spot->row == rows->count)
                return false;
            spot->offset = after_margin(&rows->items[spot->row]);
            if (query.data[i] == ' ' || query.data[i] == '\n')
                continue;
        }
        const struct buf *text = &rows->items[spot->row].text;
        if (spot->offset == text->len || ascii_lower(text->data[spot->offset++]) != ascii_lower(query.data[i]))
            return false;
    }
    return true;
}

/* Moves `start` on to the next match that begins before row `limit`. */
static bool next_match(const struct find *find, const struct lines *rows, size_t limit, struct find_spot *start,
                       struct find_spot *end)
{
    for (; start->row < size_min(limit, rows->count); start->row++, start->offset = 0) {
        for (; start->offset < rows->items[start->row].text.len; start->offset++) {
            *end = *start;
            if (find_match(find, rows, end))
                return true;
        }
    }
    return false;
}

static bool find_precedes(struct find_spot left, struct find_spot right)
{
    if (left.entry != right.entry)
        return left.entry < right.entry;
    return left.row != right.row ? left.row < right.row : left.offset < right.offset;
}

/* Looks afresh each time, because the text may have grown or been wrapped again. */
static void find_step(struct ui *ui, enum direction direction)
{
    struct find *find = &ui->find;
    const struct story *story = &ui->scene.story;
    AUTO_FREE struct find_spot *spots = NULL;
    size_t older = 0;
    size_t newer = 0;
    find->count = 0;
    for (size_t i = 0; find_active(find) && i < story->count; i++) {
        const struct lines *rows = conversation_rows(ui, story->forgotten + i);
        for (struct find_spot at = {.entry = story->forgotten + i}, end; next_match(find, rows, SIZE_MAX, &at, &end);
             at = end) {
            *ARRAY_PUSH(spots, find->count) = at;
            older += find_precedes(at, find->current);
            newer += find_precedes(find->current, at);
        }
    }
    if (!spots)
        return;
    if (direction == TO_NEWER)
        find->number = newer ? find->count - newer + 1 : 1;
    else
        find->number = direction == TO_OLDER && older ? older : find->count;
    find->current = spots[find->number - 1];
    conversation_show(ui, (struct anchor){find->current.entry, find->current.row});
}

void find_open(struct ui *ui, const char *text)
{
    ui->find.open = ui->pane_chosen = true;
    ui->focus = PANE_CONVERSATION;
    composer_clear(&ui->find.query.composer);
    field_press(&ui->find.query, &(struct press){.code = PRESS_PASTE, .text = view_of(text)}, true, ui->now_ms);
    find_step(ui, TO_NEWEST);
}

/* The rest folds again, but the match stays in sight. */
static void find_finish(struct ui *ui)
{
    struct find *find = &ui->find;
    struct story *story = &ui->scene.story;
    size_t index = find->current.entry - story->forgotten;
    find->open = false;
    if (!find->count || index >= story->count)
        return;
    story->entries[index].flipped = !ui->expanded;
    conversation_show(ui, (struct anchor){find->current.entry, find->current.row});
}

bool find_press(struct ui *ui, const struct press *press)
{
    uint32_t code = press->code;
    if (code == CONTROL('Z') || code == CONTROL('L') || code == PRESS_PAGE_UP || code == PRESS_PAGE_DOWN)
        return false;
    if (code == PRESS_ESCAPE || code == CONTROL('C') || code == '\t') {
        find_finish(ui);
    } else if (code == PRESS_DOWN || code == '\n' || (code == '\r' && press->alt)) {
        find_step(ui, TO_NEWER);
    } else if (code == PRESS_UP || code == '\r' || code == CONTROL('F')) {
        find_step(ui, TO_OLDER);
    } else {
        field_press(&ui->find.query, press, true, ui->now_ms);
        find_step(ui, TO_NEWEST);
    }
    return true;
}

void find_draw(struct ui *ui, struct grid *grid, struct area frame)
{
    const struct find *find = &ui->find;
    AUTO_LINE struct line label = {0};
    line_add_string(&label, STYLE(TONE_FOCUS), " Find ");
    if (find->count)
        line_format(&label, STYLE(TONE_PLAIN), "%zu of %zu ", find->number, find->count);
    else if (find_active(find))
        line_add_string(&label, STYLE(TONE_WARNING), "no match ");
    line_add_string(&label, STYLE(TONE_MUTED), "· Enter or ↑ older · ↓ newer · Esc closes ");
    grid_frame(grid, frame, STYLE(TONE_ACCENT));
    grid_put(grid, area_inset(frame, 2, 0), 0, &label);
    field_draw(&find->query, grid, area_inset(frame, 2, 1), "Text to find in the conversation", true);
}

static void mark_row(struct cell *cells, size_t width, const struct line *row, size_t start, size_t end,
                     struct style style)
{
    size_t right = size_min(cells_of(view_slice(buf_view(&row->text), 0, end)), width);
    for (size_t column = cells_of(view_slice(buf_view(&row->text), 0, start)); column < right; column++)
        cells[column].style = style;
}

void find_mark(struct ui *ui, struct grid *grid, struct area area, size_t entry, size_t first)
{
    const struct find *find = &ui->find;
    if (!find_active(find))
        return;
    const struct lines *rows = conversation_rows(ui, entry);
    size_t limit = first + area.height;
    struct find_spot at = {entry, size_less(first, ROWS_OF_A_MATCH), 0};
    for (struct find_spot end; next_match(find, rows, limit, &at, &end); at = end) {
        bool current = !find_precedes(at, find->current) && !find_precedes(find->current, at);
        struct style style = current ? STYLE_WITH(TONE_FOCUS, EMPHASIS_REVERSE | EMPHASIS_UNDERLINE)
                                     : STYLE_WITH(TONE_MATCH, EMPHASIS_REVERSE);
        for (size_t i = size_max(at.row, first); i <= end.row && i < limit; i++) {
            const struct line *row = &rows->items[i];
            mark_row(&grid->cells[(area.top + i - first) * grid->width + area.left], area.width, row,
                     i == at.row ? at.offset : after_margin(row), i == end.row ? end.offset : row->text.len, style);
        }
    }
}

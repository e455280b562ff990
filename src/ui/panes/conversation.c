/* The Conversation pane. Only the entries in sight are wrapped, so a frame costs the same however long the history. */
#include "ui/panes/pane.h"

#include "ui/panes/bindings.h"
#include "ui/text/wrap.h"

static size_t end_of(const struct ui *ui)
{
    return ui->scene.story.forgotten + ui->scene.story.count;
}

static const struct lines *rows_of(struct ui *ui, size_t entry)
{
    struct story *story = &ui->scene.story;
    return entry_rows(&story->entries[entry - story->forgotten], ui->areas[PANE_CONVERSATION].width, ui->expanded);
}

static struct anchor move_up(struct ui *ui, struct anchor anchor, size_t rows)
{
    while (rows > anchor.row && anchor.entry > ui->scene.story.forgotten) {
        rows -= anchor.row;
        anchor.row = rows_of(ui, --anchor.entry)->count;
    }
    anchor.row = size_less(anchor.row, rows);
    return anchor;
}

static struct anchor move_down(struct ui *ui, struct anchor anchor, size_t rows)
{
    anchor.row += rows;
    while (anchor.entry < end_of(ui) && anchor.row >= rows_of(ui, anchor.entry)->count)
        anchor.row -= rows_of(ui, anchor.entry++)->count;
    return anchor;
}

/* The top row. Reaching the end lets go of the anchor. */
static struct anchor settle(struct ui *ui)
{
    struct anchor last = move_up(ui, (struct anchor){end_of(ui), 0}, ui->areas[PANE_CONVERSATION].height);
    if (ui->anchor.entry < ui->scene.story.forgotten)
        ui->anchor = (struct anchor){ui->scene.story.forgotten, 0};
    ui->held &= ui->anchor.entry < last.entry || (ui->anchor.entry == last.entry && ui->anchor.row < last.row);
    return ui->held ? move_down(ui, ui->anchor, 0) : last;
}

static void scroll(struct ui *ui, int rows)
{
    struct anchor top = settle(ui);
    ui->anchor = rows < 0 ? move_up(ui, top, (size_t)-rows) : move_down(ui, top, (size_t)rows);
    ui->held = true;
}

static void draw_welcome(struct grid *grid, struct area area)
{
    AUTO_LINES struct lines rows = {0};
    area = area_inset(area, 2, area.height > 14);
    wrap_text(&rows, STYLE(TONE_TITLE), VIEW("What shall we work on?"), &(struct wrap){.width = area.width});
    wrap_text(&rows, STYLE(TONE_MUTED), VIEW("Every action passes one gate, and goes on the record."),
              &(struct wrap){.width = area.width});
    lines_add(&rows);
    bindings_describe(&rows);
    grid_put_rows(grid, area, &rows, 0);
}

static void draw(struct ui *ui, struct grid *grid, struct area area)
{
    if (!ui->scene.story.count) {
        draw_welcome(grid, area);
        return;
    }
    struct anchor at = settle(ui);
    struct area foot = area_take_bottom(&area, ui->held);
    for (; area.height && at.entry < end_of(ui); at = (struct anchor){at.entry + 1, 0}) {
        const struct lines *rows = rows_of(ui, at.entry);
        grid_put_rows(grid, area_take_top(&area, size_less(rows->count, at.row)), rows, at.row);
    }
    AUTO_LINE struct line mark = {0};
    line_add_string(&mark, STYLE(TONE_ACCENT), "↓ more below (PgDn)");
    grid_put_right(grid, foot, 0, &mark);
}

const struct pane conversation_pane = {.title = "Conversation", .draw = draw, .scroll = scroll};

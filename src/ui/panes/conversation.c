/* The Conversation pane. Only the entries in sight are wrapped, so a frame costs the same however long the history. */
#include "ui/panes/conversation.h"

#include "ui/panes/bindings.h"
#include "ui/panes/pane.h"
#include "ui/panes/plan.h"
#include "ui/text/wrap.h"

enum { WIDTH_UNTIL_DRAWN = 76, SECOND_MS = 1000 };

static struct entry *entry_at(struct ui *ui, size_t number)
{
    return &ui->scene.story.entries[number - ui->scene.story.forgotten];
}

const struct lines *conversation_rows(struct ui *ui, size_t entry)
{
    static const struct lines none = {0};
    struct entry *item = entry_at(ui, entry);
    size_t width = ui->page.width ? ui->page.width : WIDTH_UNTIL_DRAWN;
    return item->unlisted ? &none : entry_rows(item, width, find_active(&ui->find) || ui->expanded != item->flipped);
}

static struct anchor move_up(struct ui *ui, struct anchor anchor, size_t rows)
{
    while (rows > anchor.row && anchor.entry > ui->scene.story.forgotten) {
        rows -= anchor.row;
        anchor.row = conversation_rows(ui, --anchor.entry)->count;
    }
    anchor.row = size_less(anchor.row, rows);
    return anchor;
}

static struct anchor move_down(struct ui *ui, struct anchor anchor, size_t rows)
{
    anchor.row += rows;
    while (anchor.entry < story_end(&ui->scene.story) && anchor.row >= conversation_rows(ui, anchor.entry)->count)
        anchor.row -= conversation_rows(ui, anchor.entry++)->count;
    return anchor;
}

/* The top row. Reaching the end lets go of the anchor. */
static struct anchor conversation_settle(struct ui *ui)
{
    struct anchor last = move_up(ui, (struct anchor){story_end(&ui->scene.story), 0}, ui->page.height);
    if (ui->anchor.entry < ui->scene.story.forgotten)
        ui->anchor = (struct anchor){ui->scene.story.forgotten, 0};
    ui->held &= ui->anchor.entry < last.entry || (ui->anchor.entry == last.entry && ui->anchor.row < last.row);
    return ui->held ? move_down(ui, ui->anchor, 0) : last;
}

static void conversation_scroll(struct ui *ui, int rows)
{
    struct anchor top = conversation_settle(ui);
    ui->anchor = rows < 0 ? move_up(ui, top, (size_t)-rows) : move_down(ui, top, (size_t)rows);
    ui->held = true;
}

void conversation_show(struct ui *ui, struct anchor anchor)
{
    ui->anchor = move_up(ui, anchor, ui->page.height / 3);
    ui->held = true;
}

bool conversation_press(struct ui *ui, const struct press *press)
{
    if (ui->find.open)
        return find_press(ui, press);
    if (ui->focus != PANE_CONVERSATION || ui->input.composer.text.len)
        return false;
    if (press->code == CONTROL('F')) {
        find_open(ui, "");
        return true;
    }
    if (press->code != PRESS_HOME && press->code != PRESS_END)
        return false;
    ui->anchor = (struct anchor){0};
    ui->held = press->code == PRESS_HOME;
    return true;
}

/* Folding can take away the row that the view is held at. */
static void keep_anchor(struct ui *ui)
{
    struct anchor *anchor = &ui->anchor;
    if (anchor->entry >= ui->scene.story.forgotten && anchor->entry < story_end(&ui->scene.story) &&
        anchor->row >= conversation_rows(ui, anchor->entry)->count)
        anchor->row = 0;
}

void conversation_fold_all(struct ui *ui)
{
    ui->expanded = !ui->expanded;
    for (size_t i = 0; i < ui->scene.story.count; i++)
        ui->scene.story.entries[i].flipped = false;
    keep_anchor(ui);
}

static void conversation_fold(struct ui *ui, size_t entry)
{
    if (entry < ui->scene.story.forgotten || entry >= story_end(&ui->scene.story))
        return;
    entry_at(ui, entry)->flipped = !entry_at(ui, entry)->flipped;
    keep_anchor(ui);
}

void conversation_fold_last(struct ui *ui)
{
    struct anchor top = conversation_settle(ui);
    size_t last = move_down(ui, top, size_less(ui->page.height, 1 + (size_t)ui->held)).entry;
    for (size_t i = size_min(last + 1, story_end(&ui->scene.story)); i-- > top.entry;) {
        if (entry_at(ui, i)->foldable) {
            conversation_fold(ui, i);
            return;
        }
    }
}

void conversation_tick(struct ui *ui, int64_t now_ms)
{
    for (size_t i = ui->scene.story.count; i-- && !ui->scene.story.entries[i].started_ms;)
        ui->scene.story.entries[i].started_ms = now_ms;
    ui->frame_ms = now_ms;
    ui->wake_ms = 0;
}

static void time_command(struct ui *ui, struct entry *entry)
{
    if (!entry->timed || !entry->action)
        return;
    int64_t seconds = (ui->frame_ms - entry->started_ms) / SECOND_MS;
    if (seconds != entry->elapsed_s)
        entry->width = 0;
    entry->elapsed_s = seconds;
    ui->wake_ms = entry->started_ms + (seconds + 1) * SECOND_MS;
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

static void conversation_draw(struct ui *ui, struct grid *grid, struct area area)
{
    if (!ui->scene.story.count) {
        draw_welcome(grid, area);
        return;
    }
    plan_draw(&ui->scene, grid, &area);
    ui->page = area;
    for (size_t i = conversation_settle(ui).entry, end = size_min(story_end(&ui->scene.story), i + area.height);
         i < end; i++)
        time_command(ui, entry_at(ui, i));
    struct anchor at = conversation_settle(ui);
    struct area foot = area_take_bottom(&area, ui->held);
    for (; area.height && at.entry < story_end(&ui->scene.story); at = (struct anchor){at.entry + 1, 0}) {
        const struct lines *rows = conversation_rows(ui, at.entry);
        struct area part = area_take_top(&area, size_less(rows->count, at.row));
        grid_put_rows(grid, part, rows, at.row);
        if (entry_at(ui, at.entry)->foldable)
            mouse_offer(ui, part, conversation_fold, at.entry);
        find_mark(ui, grid, part, at.entry, at.row);
    }
    AUTO_LINE struct line mark = {0};
    line_add_string(&mark, STYLE(TONE_ACCENT), "↓ more below (PgDn, End)");
    grid_put_right(grid, foot, 0, &mark);
}

const struct pane conversation_pane = {
    .title = "Conversation", .draw = conversation_draw, .scroll = conversation_scroll};

/* Where everything goes at each size, and one frame's drawing. */
#include "ui/panes/bars.h"
#include "ui/panes/conversation.h"
#include "ui/panes/pane.h"
#include "ui/panes/review.h"
#include "ui/panes/setup.h"
#include "ui/text/wrap.h"

#include <string.h>

enum {
    LEAST_WIDTH = 40,
    LEAST_HEIGHT = 14,
    WIDE_WIDTH = 110,
    WIDE_HEIGHT = 30,
    FRAME_ROWS = 2,
    FRAME_COLUMNS = 4,
    LEAST_PANE = 5,
    LEAST_APPROVALS = 6,
};

static size_t layout_wanted_height(struct ui *ui, enum pane_id pane, struct area area)
{
    return panes[pane]->height(ui, area.width - FRAME_COLUMNS) + FRAME_ROWS;
}

static bool diff_proposed(const struct ui *ui)
{
    const struct request *request = review_request(ui);
    return request && !changeset_is_empty(&request->changes);
}

static void place_wide(struct area *frames, struct ui *ui, struct area body)
{
    size_t left = body.width / 2;
    frames[PANE_CONVERSATION] = (struct area){body.left, body.top, left, body.height};
    struct area side = {body.left + left, body.top, body.width - left, body.height};
    size_t most = body.height - 2 * (size_t)LEAST_PANE;
    bool drafted = diff_view_shows_draft(ui);
    ui->review.names_wanted = false;
    frames[PANE_APPROVALS] =
        area_take_top(&side, size_min(layout_wanted_height(ui, PANE_APPROVALS, side),
                                      diff_proposed(ui) || review_draft_request(ui) ? body.height / 2 : most));
    size_t room = side.height - LEAST_PANE;
    if (ui->focus != PANE_BOUNDARIES)
        room = size_min(room, size_max(size_less(side.height, layout_wanted_height(ui, PANE_DIFF, side)),
                                       drafted ? LEAST_PANE : side.height / 3));
    frames[PANE_BOUNDARIES] = area_take_bottom(&side, size_min(layout_wanted_height(ui, PANE_BOUNDARIES, side), room));
    frames[PANE_DIFF] = side;
}

/* The draft's request comes at the end of every turn, so it leaves the model's last words in sight. It lists a few
 * files itself. With nothing selected it has no question, and stays out of the conversation's way. */
static void layout_place_draft(struct area *frames, struct ui *ui, struct area body)
{
    const struct request *request = review_request(ui);
    enum pane_id above = ui->focus == PANE_APPROVALS ? PANE_DIFF : ui->focus;
    struct tally tally = draft_review_tally(ui, request);
    ui->review.names_wanted = above != PANE_DIFF && tally.files + tally.in_git <= body.height / 4;
    if (above == PANE_DIFF || !draft_review_is_void(ui, request)) {
        size_t most = size_max(body.height / 2, LEAST_PANE);
        frames[PANE_APPROVALS] =
            area_take_bottom(&body, size_min(layout_wanted_height(ui, PANE_APPROVALS, body), most));
    }
    frames[above] = body;
}

/* One pane at a time; but a waiting request always shows, and its diff does until the person picks another pane. */
static void place_tabbed(struct area *frames, struct ui *ui, struct area body)
{
    if (!review_request(ui)) {
        frames[ui->focus] = body;
        return;
    }
    if (review_draft_request(ui)) {
        layout_place_draft(frames, ui, body);
        return;
    }
    size_t above = !diff_proposed(ui) ? LEAST_PANE : ui->focus == PANE_DIFF ? body.height / 2 : body.height * 2 / 5;
    size_t most = size_max(size_less(body.height, above), LEAST_APPROVALS);
    size_t request = diff_proposed(ui) ? approvals_tight_height(ui, body.width - FRAME_COLUMNS) + FRAME_ROWS
                                       : layout_wanted_height(ui, PANE_APPROVALS, body);
    frames[PANE_APPROVALS] = area_take_bottom(&body, size_min(request, most));
    if (ui->pane_chosen && ui->focus != PANE_APPROVALS) {
        frames[ui->focus] = body;
        return;
    }
    if (diff_proposed(ui)) {
        size_t rows = layout_wanted_height(ui, PANE_DIFF, body);
        frames[PANE_DIFF] = area_take_bottom(&body, rows + FRAME_ROWS + 1 < body.height ? rows : body.height);
    }
    frames[PANE_CONVERSATION] = body;
}

static void draw_pane(struct ui *ui, struct grid *grid, enum pane_id id, struct area frame)
{
    if (frame.height <= FRAME_ROWS)
        return;
    mouse_offer(ui, frame, mouse_focus, id);
    bool calling = id == PANE_APPROVALS && review_request(ui);
    grid_frame(grid, frame, STYLE(calling ? TONE_WARNING : TONE_BORDER));
    AUTO_LINE struct line title = {0};
    line_format(&title, STYLE(ui->focus == id ? TONE_FOCUS : TONE_TITLE), " %s%s", ui->focus == id ? "▸ " : "",
                panes[id]->title);
    if (panes[id]->badge)
        panes[id]->badge(ui, &title);
    line_add_string(&title, STYLE(TONE_PLAIN), " ");
    grid_put(grid, area_inset(frame, 1, 0), 0, &title);
    ui->areas[id] = area_inset(frame, FRAME_COLUMNS / 2, FRAME_ROWS / 2);
    panes[id]->draw(ui, grid, ui->areas[id]);
}

static void draw_run(struct ui *ui, struct grid *grid, struct area body)
{
    bool wide = body.width >= WIDE_WIDTH && body.height >= WIDE_HEIGHT;
    size_t input_rows = size_min(field_height(&ui->input, body.width - FRAME_COLUMNS), body.height / 5);
    bars_draw_header(ui, grid, area_take_top(&body, 1), !wide);
    bars_draw_status(ui, grid, area_take_bottom(&body, 1));
    if (diff_view_is_full(ui) && !ui->picker.menu) {
        draw_pane(ui, grid, PANE_DIFF, body);
        return;
    }
    AUTO_LINE struct line summary = {0};
    boundaries_summarise(&summary, &ui->scene);
    grid_put(grid, area_inset(area_take_bottom(&body, !wide), 1, 0), 0, &summary);
    (ui->find.open ? find_draw : bars_draw_input)(ui, grid, area_take_bottom(&body, input_rows + FRAME_ROWS));

    if (ui->picker.menu) {
        picker_draw(ui, grid, body);
        return;
    }
    /* The popup lies over the panes, but never over a request, whose rows count as seen once drawn. */
    struct area rest = body;
    size_t popup_most = review_request(ui) ? size_less(body.height, (size_t)LEAST_APPROVALS + LEAST_PANE) : body.height;
    struct area popup = area_take_bottom(&rest, size_min(completion_height(ui), popup_most));
    if (review_request(ui) && popup.height > FRAME_ROWS)
        body = rest;
    struct area frames[PANE_COUNT] = {0};
    (wide ? place_wide : place_tabbed)(frames, ui, body);
    /* Backwards, because Approvals reports how much of the diff this frame leaves unseen. */
    for (size_t i = PANE_COUNT; i--;)
        draw_pane(ui, grid, (enum pane_id)i, frames[i]);
    completion_draw(ui, grid, popup);
}

static void draw_too_small(const struct ui *ui, struct grid *grid, struct area area)
{
    AUTO_LINES struct lines rows = {0};
    AUTO_FREE char *text = string_format("Too small: Holdfast needs %dx%d.%s", LEAST_WIDTH, LEAST_HEIGHT,
                                         ui->scene.request_count ? " A request is waiting." : "");
    wrap_text(&rows, STYLE(TONE_WARNING), view_of(text), &(struct wrap){.width = size_max(area.width, 1)});
    grid_put_rows(grid, area, &rows, 0);
}

void ui_draw(struct ui *ui, struct grid *grid, int64_t now_ms)
{
    struct area whole = {0, 0, grid->width, grid->height};
    if (!ui->review.visible)
        ui->review.shown_ms = now_ms;
    ui->review.visible = false;
    ui->now_ms = now_ms;
    ui->dirty = false;
    ui->clickables.count = 0;
    conversation_tick(ui, now_ms);
    memset(ui->areas, 0, sizeof ui->areas);
    if (whole.width < LEAST_WIDTH || whole.height < LEAST_HEIGHT)
        draw_too_small(ui, grid, whole);
    else if (ui->setup.step != SETUP_OFF && ui->picker.menu)
        picker_draw(ui, grid, whole);
    else if (ui->setup.step != SETUP_OFF)
        setup_draw(ui, grid, whole);
    else
        draw_run(ui, grid, whole);
    diff_view_tick(ui);
}

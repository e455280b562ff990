#include "ui/panes/diff.h"

#include "ui/panes/draft_keys.h"
#include "ui/panes/help.h"
#include "ui/panes/pane.h"
#include "ui/panes/review.h"
#include "ui/view/draft_rows.h"
#include "ui/view/sheet_cursor.h"
#include "ui/view/wording.h"

enum { SIDE_BY_SIDE_WIDTH = 96, EDIT_PAUSE_MS = 350, MOST_CLICKABLE_ROWS = CLICKABLES_MAX / 3 };

void diff_view_free(struct diff_view *view)
{
    for (size_t i = 0; i < COUNT_OF(view->sheets); i++)
        sheet_free(&view->sheets[i]);
}

static struct changeset *diff_proposed_changes(const struct ui *ui)
{
    struct request *request = review_request(ui);
    return request && !changeset_is_empty(&request->changes) ? &request->changes : NULL;
}

static enum diff_scope scope_of(const struct ui *ui)
{
    const struct shown_draft *draft = &ui->scene.draft;
    if (diff_proposed_changes(ui) && !ui->review.diff_aside)
        return SCOPE_PENDING;
    /* Ignored output alone does not push aside what has landed. */
    bool wanted = shown_draft_has_work(draft) || ui->diff.draft_chosen || changeset_is_empty(&ui->scene.landed);
    return wanted && !shown_draft_is_empty(draft) && !ui->diff.draft_aside ? SCOPE_DRAFT : ui->diff.scope;
}

bool diff_view_shows_draft(const struct ui *ui)
{
    return scope_of(ui) == SCOPE_DRAFT;
}

/* A step's request names every file too. So unless the whole diff fits, its list is scrolled past at first. */
static struct sheet *proposal_sheet(struct ui *ui)
{
    struct sheet *sheet = &ui->review.diff;
    bool fresh = !sheet->count;
    sheet_follow(sheet, diff_proposed_changes(ui));
    if (fresh && !json_string(review_request(ui)->json, "draft"))
        sheet_go_to_unseen(sheet);
    return sheet;
}

static struct sheet *diff_draft_sheet(struct ui *ui)
{
    struct sheet *sheet = &ui->diff.sheets[SCOPE_DRAFT];
    sheet_follow_draft(sheet, &ui->scene.draft);
    if (ui->diff.move == MOVE_TO_LATEST)
        sheet_go_to_file(sheet, ui->scene.draft.latest);
    else if (ui->diff.move == MOVE_TO_TOP)
        sheet_go_to(sheet, 0);
    ui->diff.move = MOVE_NONE;
    return sheet;
}

static struct sheet *sheet_of(struct ui *ui)
{
    enum diff_scope scope = scope_of(ui);
    if (scope == SCOPE_PENDING)
        return proposal_sheet(ui);
    if (scope == SCOPE_DRAFT)
        return diff_draft_sheet(ui);
    sheet_follow(&ui->diff.sheets[scope], scope == SCOPE_TURN ? &ui->scene.turn_landed : &ui->scene.landed);
    return &ui->diff.sheets[scope];
}

static struct sheet *laid_out(struct ui *ui, size_t width)
{
    struct sheet *sheet = sheet_of(ui);
    sheet_lay_out(sheet, width, width >= SIDE_BY_SIDE_WIDTH && !ui->diff.one_column);
    return sheet;
}

size_t diff_view_unseen(struct ui *ui)
{
    return diff_proposed_changes(ui) ? proposal_sheet(ui)->unseen : 0;
}

bool diff_view_at_top(struct ui *ui)
{
    const struct sheet *sheet = sheet_of(ui);
    return !sheet->top.piece && !sheet->top.row;
}

bool diff_view_is_full(const struct ui *ui)
{
    return ui->diff.full && ui->focus == PANE_DIFF;
}

void diff_view_open(struct ui *ui, const char *argument)
{
    (void)argument;
    mouse_focus(ui, PANE_DIFF);
    ui->diff.full = true;
}

void diff_view_open_draft(struct ui *ui)
{
    mouse_focus(ui, PANE_DIFF);
    ui->diff.draft_aside = false;
    ui->diff.draft_chosen = true;
}

void diff_view_show_required(struct ui *ui)
{
    ui->review.diff_aside = ui->diff.draft_aside = false;
    sheet_go_to_required(sheet_of(ui));
    if (!ui->areas[PANE_DIFF].height)
        mouse_focus(ui, PANE_DIFF);
}

void diff_view_follow(struct ui *ui, const cJSON *event)
{
    bool ended = json_is(event, "type", "turn_end");
    if (ended || json_is(event, "type", "turn_start") || json_is(event, "type", "session"))
        ui->diff.draft_aside = ui->diff.draft_chosen = false;
    if (ui->focus != PANE_DIFF && ended)
        ui->diff.move = MOVE_TO_TOP;
    if (ui->focus != PANE_DIFF && ui->scene.turn_running && json_is(event, "type", "draft"))
        ui->diff.move = MOVE_TO_LATEST;
}

static void jump_to_hunk(struct ui *ui, size_t forward)
{
    (diff_view_shows_draft(ui) ? sheet_cursor_jump : sheet_jump)(sheet_of(ui), PIECE_HUNK, forward);
}

static void jump_to_file(struct ui *ui, size_t forward)
{
    (diff_view_shows_draft(ui) ? sheet_cursor_jump : sheet_jump)(sheet_of(ui), PIECE_NAME, forward);
}

static void diff_step(struct ui *ui, size_t down)
{
    if (ui->areas[PANE_DIFF].height)
        sheet_cursor_step(laid_out(ui, ui->areas[PANE_DIFF].width), down);
}

static void diff_toggle(struct ui *ui, size_t whole_file)
{
    if (diff_view_shows_draft(ui))
        draft_keys_toggle(ui, sheet_cursor(sheet_of(ui)), whole_file);
}

/* Many prompts begin with an e. So the editor opens only if no further character follows at once. */
static void diff_edit(struct ui *ui, size_t unused)
{
    (void)unused;
    ui->diff.edit_ms = ui->now_ms + EDIT_PAUSE_MS;
}

void diff_view_tick(struct ui *ui)
{
    int64_t due_ms = ui->diff.edit_ms;
    if (due_ms > ui->now_ms) {
        ui->wake_ms = ui->wake_ms && ui->wake_ms < due_ms ? ui->wake_ms : due_ms;
        return;
    }
    ui->diff.edit_ms = 0;
    if (due_ms && ui->focus == PANE_DIFF && diff_view_shows_draft(ui)) {
        draft_keys_edit(ui, sheet_cursor(sheet_of(ui)));
        ui->dirty = true;
    }
}

/* NULL if the draft has changed since the frame that was clicked. */
static const struct piece *diff_point_at(struct ui *ui, size_t piece)
{
    if (!diff_view_shows_draft(ui) || ui->diff.drawn != ui->scene.draft.changes.revision)
        return NULL;
    struct sheet *sheet = sheet_of(ui);
    sheet_cursor_set(sheet, piece);
    return &sheet->pieces[piece];
}

static void diff_click_row(struct ui *ui, size_t piece)
{
    mouse_focus(ui, PANE_DIFF);
    diff_point_at(ui, piece);
}

static void diff_click_box(struct ui *ui, size_t index)
{
    const struct piece *piece = diff_point_at(ui, index);
    draft_keys_toggle(ui, piece, piece && piece->kind == PIECE_NAME);
}

static void go_to(struct ui *ui, size_t piece)
{
    sheet_go_to(sheet_of(ui), piece);
}

static void open_file(struct ui *ui, size_t file)
{
    struct sheet *sheet = sheet_of(ui);
    for (size_t i = 0; i < sheet->count; i++)
        if (sheet->pieces[i].kind == PIECE_NAME && sheet->pieces[i].file == file)
            sheet_go_to(sheet, i);
}

static void next_scope(struct ui *ui, size_t unused)
{
    (void)unused;
    enum diff_scope scope = scope_of(ui);
    bool to_proposal = scope == SCOPE_CONVERSATION && diff_proposed_changes(ui);
    bool to_draft = (scope == SCOPE_PENDING || scope == SCOPE_CONVERSATION) && !shown_draft_is_empty(&ui->scene.draft);
    ui->review.diff_aside = !to_proposal;
    ui->diff.draft_chosen = to_draft;
    ui->diff.draft_aside = !to_draft;
    if (!to_proposal && !to_draft)
        ui->diff.scope = scope == SCOPE_TURN ? SCOPE_CONVERSATION : SCOPE_TURN;
}

static void toggle_full(struct ui *ui, size_t unused)
{
    (void)unused;
    ui->diff.full = !diff_view_is_full(ui);
    mouse_focus(ui, PANE_DIFF);
}

static void toggle_columns(struct ui *ui, size_t unused)
{
    (void)unused;
    ui->diff.one_column = !ui->diff.one_column;
}

/* No answer begins with one of them, so an answer can be typed here too. */
static const struct key {
    uint32_t code;
    bool draft_only;
    click_function *act;
    size_t value;
    const char *meaning; /* NULL if it is not named on screen */
    size_t least_width;
    const char *label; /* in the help, for this key and the one before it if that has none */
    const char *help;
} keys[] = {
    {'x', true, diff_toggle, false, "", 0, "x", "in the draft, leave a hunk out, put it back, or pick a folder"},
    {'X', true, diff_toggle, true, "whole file  ", 0, "X", "in the draft, the same for a whole file"},
    {'e', true, diff_edit, 0, "edit  ", 0, "e", "in the draft, edit the file in $VISUAL or $EDITOR"},
    {PRESS_UP, true, diff_step, false, NULL, 0, NULL, NULL},
    {PRESS_DOWN, true, diff_step, true, NULL, 0, "↑ ↓", "in the draft, move to a file or hunk"},
    {'[', false, jump_to_hunk, false, "", 0, NULL, NULL},
    {']', false, jump_to_hunk, true, "hunk  ", 0, "[ ]", "in Diff, the previous or next hunk"},
    {'{', false, jump_to_file, false, "", 0, NULL, NULL},
    {'}', false, jump_to_file, true, "file  ", 0, "{ }", "in Diff, the previous or next file"},
    {'=', false, next_scope, 0, "scope  ", 0, "=", "in Diff, the proposal, the draft, this turn or the conversation"},
    {'+', false, toggle_full, 0, "zoom  ", 0, "+", "in Diff, take the whole screen"},
    {'|', false, toggle_columns, 0, "columns  ", SIDE_BY_SIDE_WIDTH, "|", "in Diff, when wide, one column or two"},
    {PRESS_HOME, false, go_to, 0, NULL, 0, NULL, NULL},
    {PRESS_END, false, go_to, SIZE_MAX, NULL, 0, "Home End", "in Diff, the list of files or the last line"},
};

void diff_view_add_help(cJSON *menu)
{
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (keys[i].label)
            help_add(menu, keys[i].label, keys[i].help);
}

bool diff_view_press(struct ui *ui, const struct press *press)
{
    bool full = diff_view_is_full(ui);
    bool typed = !press->alt && ui->now_ms >= ui->pasting_until_ms;
    if (ui->diff.edit_ms && press->code >= ' ' && press->code < PRESS_UP)
        field_press(&ui->input, &(struct press){.code = 'e'}, false, ui->now_ms);
    ui->diff.edit_ms = 0;
    for (size_t i = 0; ui->focus == PANE_DIFF && !ui->input.composer.text.len && typed && i < COUNT_OF(keys); i++) {
        if (keys[i].code == press->code && (!keys[i].draft_only || diff_view_shows_draft(ui))) {
            keys[i].act(ui, keys[i].value);
            return true;
        }
    }
    /* The input is out of sight on the whole screen, so whatever might touch it brings the other panes back. */
    bool scrolls = press->code == PRESS_UP || press->code == PRESS_DOWN || press->code == PRESS_PAGE_UP ||
                   press->code == PRESS_PAGE_DOWN;
    ui->diff.full = full && scrolls;
    return full && (press->code == PRESS_ESCAPE || press->code == '\r');
}

static void diff_badge(const struct ui *ui, struct line *out)
{
    enum diff_scope scope = scope_of(ui);
    size_t count = scope == SCOPE_TURN ? ui->scene.turn_landed.count : ui->scene.landed.count;
    if (scope == SCOPE_PENDING) {
        bool several = diff_proposed_changes(ui)->count > 1;
        line_add_string(out, STYLE(TONE_WARNING), several ? " proposed · " : " proposed");
        if (several)
            changeset_total(out, diff_proposed_changes(ui));
        return;
    }
    if (diff_proposed_changes(ui))
        line_add_string(out, STYLE(TONE_WARNING), " not the proposal ·");
    if (scope == SCOPE_DRAFT) {
        line_add_string(out, STYLE(TONE_WARNING), " draft · ");
        draft_rows_amount(out, STYLE(TONE_PLAIN), &ui->scene.draft, true);
        return;
    }
    if (shown_draft_has_work(&ui->scene.draft) && !diff_proposed_changes(ui))
        line_add_string(out, STYLE(TONE_WARNING), " not the draft ·");
    if (count || scope == SCOPE_TURN || diff_proposed_changes(ui) || shown_draft_has_work(&ui->scene.draft))
        line_format(out, STYLE(TONE_MUTED), " %zu file%s changed %s", count, wording_plural(count),
                    scope == SCOPE_TURN ? "this turn" : "so far");
}

static size_t diff_height(struct ui *ui, size_t width)
{
    return size_max(sheet_height(laid_out(ui, width)), 1);
}

struct canvas {
    struct ui *ui;
    struct grid *grid;
    struct area area;
    const struct sheet *sheet;
};

/* The cursor lies in the frame's padding, where no text of a file can go. */
static void diff_mark_row(const struct canvas *canvas, struct area row, const struct piece *piece)
{
    const struct sheet *sheet = canvas->sheet;
    size_t index = (size_t)(piece - sheet->pieces);
    AUTO_LINE struct line bar = {0};
    line_add_string(&bar, STYLE(TONE_FOCUS), "▌");
    if (canvas->ui->focus == PANE_DIFF && sheet_cursor_holds(sheet, piece))
        grid_put(canvas->grid, (struct area){row.left - 1, row.top, 1, 1}, 0, &bar);
    if (row.top - canvas->area.top >= MOST_CLICKABLE_ROWS)
        return;
    if (piece->kind == PIECE_UNIT || piece->kind >= PIECE_NAME)
        mouse_offer(canvas->ui, row, diff_click_row, index);
    row.width = BOX_CELLS;
    if (piece->kind == PIECE_ENTRY || piece->kind == PIECE_UNIT || piece->kind == PIECE_NAME ||
        (piece->kind == PIECE_HUNK && sheet->set->files[piece->file].diff.hunk_count > 1))
        mouse_offer(canvas->ui, row, diff_click_box, index);
}

static void put_row(void *context, size_t row, const struct line *line, const struct piece *piece)
{
    const struct canvas *canvas = context;
    struct area area = canvas->area;
    grid_put(canvas->grid, area, row, line);
    if (piece->kind == PIECE_ENTRY && row < MOST_CLICKABLE_ROWS)
        mouse_offer(canvas->ui, (struct area){area.left, area.top + row, area.width, 1}, open_file, piece->file);
    if (canvas->sheet->draft)
        diff_mark_row(canvas, (struct area){area.left, area.top + row, area.width, 1}, piece);
}

static void draw_keys(struct ui *ui, struct grid *grid, struct area edge, size_t pane_width)
{
    AUTO_LINE struct line line = {0};
    bool live = ui->focus == PANE_DIFF && !ui->input.composer.text.len;
    bool choosing = diff_view_shows_draft(ui) && !json_get(ui->hello, "watch");
    const char *back = "";
    if (diff_view_is_full(ui))
        back = review_request(ui) ? "Esc to answer " : "Esc back ";
    line_add_string(&line, STYLE(TONE_MUTED), ui->focus == PANE_DIFF ? " " : " Tab here: ");
    for (const struct key *key = keys; key < keys + COUNT_OF(keys); key++) {
        if (!key->meaning || pane_width < key->least_width || (key->draft_only && !choosing))
            continue;
        AUTO_LINE struct line part = {0};
        line_format(&part, STYLE(live ? TONE_FOCUS : TONE_MUTED), "%c ", (char)key->code);
        if (key->code == 'x')
            line_format(&part, STYLE(TONE_MUTED), "%s  ", draft_keys_meaning(ui, sheet_cursor(sheet_of(ui))));
        line_add_string(&part, STYLE(TONE_MUTED), key->meaning);
        /* The first key of a pair has no words of its own, and needs room for the second. */
        size_t partner = *key->meaning || key->draft_only ? 0 : 2 + view_of(key[1].meaning).len;
        if (line.cells + part.cells + partner + view_of(back).len > edge.width)
            break;
        /* Without the focus there is no cursor to act on. */
        if (!key->draft_only || ui->focus == PANE_DIFF)
            mouse_offer(ui, (struct area){edge.left + line.cells, edge.top, part.cells, 1}, key->act, key->value);
        line_extend(&line, &part);
    }
    line_add_string(&line, STYLE(TONE_WARNING), back);
    grid_put(grid, edge, 0, &line);
}

/* The keys and the position lie on the frame's lower edge, since a small screen has no row to spare. */
static void draw_foot(struct ui *ui, struct grid *grid, struct area area, const struct sheet *sheet)
{
    struct area edge = area_lower_edge(area);
    AUTO_LINE struct line place = {0};
    if (diff_view_is_full(ui) && scope_of(ui) == SCOPE_PENDING && sheet->unseen)
        line_format(&place, STYLE(TONE_WARNING), " %zu unseen", sheet->unseen);
    if (sheet->end.piece < sheet->count)
        line_format(&place, STYLE(TONE_MUTED), " %s↓ %zu%% ", area.width > 70 ? "PgDn " : "",
                    100 * sheet->end.piece / sheet->count);
    else if (!diff_view_at_top(ui))
        line_add_string(&place, STYLE(TONE_MUTED), " end ");
    grid_put_right(grid, edge, 0, &place);
    edge.width = size_less(edge.width, place.cells);
    if (sheet->count || ui->focus == PANE_DIFF)
        draw_keys(ui, grid, edge, area.width);
}

/* Once a file's name has scrolled away, it stays on the upper edge, in the room that the title leaves. */
static void draw_file_name(const struct ui *ui, struct grid *grid, struct area area, const struct sheet *sheet)
{
    if (sheet->top.piece >= sheet->count || sheet->pieces[sheet->top.piece].kind <= PIECE_NAME)
        return;
    AUTO_LINE struct line title = {0};
    AUTO_LINE struct line name = {0};
    line_format(&title, STYLE(TONE_PLAIN), " ▸ %s ", diff_pane.title);
    diff_badge(ui, &title);
    line_format(&name, STYLE(TONE_TITLE), " %s ", sheet->set->files[sheet->pieces[sheet->top.piece].file].path);
    line_clip(&name, size_less(area.width, title.cells));
    grid_put_right(grid, (struct area){area.left, area.top - 1, area.width, 1}, 0, &name);
}

static void diff_draw(struct ui *ui, struct grid *grid, struct area area)
{
    struct sheet *sheet = laid_out(ui, area.width);
    sheet_show(sheet, area.height, put_row, &(struct canvas){ui, grid, area, sheet});
    ui->diff.drawn = sheet->draft ? sheet->revision : 0;
    if (!sheet->count) {
        AUTO_LINE struct line line = {0};
        line_add_string(&line, STYLE(TONE_MUTED),
                        scope_of(ui) == SCOPE_TURN ? "No changes in this turn." : "No changes yet.");
        grid_put(grid, area, 0, &line);
    }
    draw_file_name(ui, grid, area, sheet);
    draw_foot(ui, grid, area, sheet);
}

static void diff_scroll(struct ui *ui, int rows)
{
    sheet_scroll(laid_out(ui, ui->areas[PANE_DIFF].width), rows);
}

const struct pane diff_pane = {"Diff", diff_badge, diff_height, diff_draw, diff_scroll};

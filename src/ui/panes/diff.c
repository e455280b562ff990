#include "ui/panes/diff.h"

#include "ui/panes/help.h"
#include "ui/panes/pane.h"
#include "ui/panes/review.h"
#include "ui/view/wording.h"

enum { SIDE_BY_SIDE_WIDTH = 96, MOST_CLICKABLE_ROWS = CLICKABLES_MAX / 2 };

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
    return diff_proposed_changes(ui) && !ui->review.diff_aside ? SCOPE_PENDING : ui->diff.scope;
}

/* The request names every file too. So unless the whole diff fits, its list is scrolled past at first. */
static struct sheet *proposal_sheet(struct ui *ui)
{
    struct sheet *sheet = &ui->review.diff;
    bool fresh = !sheet->count;
    sheet_follow(sheet, diff_proposed_changes(ui));
    if (fresh)
        sheet_go_to_unseen(sheet);
    return sheet;
}

static struct sheet *sheet_of(struct ui *ui)
{
    enum diff_scope scope = scope_of(ui);
    if (scope == SCOPE_PENDING)
        return proposal_sheet(ui);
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

static void jump_to_hunk(struct ui *ui, size_t forward)
{
    sheet_jump(sheet_of(ui), PIECE_HUNK, forward);
}

static void jump_to_file(struct ui *ui, size_t forward)
{
    sheet_jump(sheet_of(ui), PIECE_NAME, forward);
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
    ui->review.diff_aside = scope != SCOPE_CONVERSATION;
    if (ui->review.diff_aside || !diff_proposed_changes(ui))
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

/* No letter is among them, so an answer or a prompt can be begun here too. */
static const struct key {
    uint32_t code;
    click_function *act;
    size_t value;
    const char *meaning; /* NULL if it is not named on screen */
    size_t least_width;
    const char *label; /* in the help, for this key and the one before it if that has none */
    const char *help;
} keys[] = {
    {'[', jump_to_hunk, false, "", 0, NULL, NULL},
    {']', jump_to_hunk, true, "hunk  ", 0, "[ ]", "in Diff, the previous or next hunk"},
    {'{', jump_to_file, false, "", 0, NULL, NULL},
    {'}', jump_to_file, true, "file  ", 0, "{ }", "in Diff, the previous or next file"},
    {'=', next_scope, 0, "scope  ", 0, "=", "in Diff, the proposal, this turn or the conversation"},
    {'+', toggle_full, 0, "zoom  ", 0, "+", "in Diff, take the whole screen"},
    {'|', toggle_columns, 0, "columns  ", SIDE_BY_SIDE_WIDTH, "|", "in Diff, when wide, one column or two"},
    {PRESS_HOME, go_to, 0, NULL, 0, NULL, NULL},
    {PRESS_END, go_to, SIZE_MAX, NULL, 0, "Home End", "in Diff, the list of files or the last line"},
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
    for (size_t i = 0; ui->focus == PANE_DIFF && !ui->input.composer.text.len && typed && i < COUNT_OF(keys); i++) {
        if (keys[i].code == press->code) {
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
    if (count || scope == SCOPE_TURN || diff_proposed_changes(ui))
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
};

static void put_row(void *context, size_t row, const struct line *line, const struct piece *piece)
{
    const struct canvas *canvas = context;
    struct area area = canvas->area;
    grid_put(canvas->grid, area, row, line);
    if (piece->kind == PIECE_ENTRY && row < MOST_CLICKABLE_ROWS)
        mouse_offer(canvas->ui, (struct area){area.left, area.top + row, area.width, 1}, open_file, piece->file);
}

static void draw_keys(struct ui *ui, struct grid *grid, struct area edge, size_t pane_width)
{
    AUTO_LINE struct line line = {0};
    bool live = ui->focus == PANE_DIFF && !ui->input.composer.text.len;
    line_add_string(&line, STYLE(TONE_MUTED), ui->focus == PANE_DIFF ? " " : " Tab here: ");
    for (const struct key *key = keys; key < keys + COUNT_OF(keys); key++) {
        if (!key->meaning || pane_width < key->least_width)
            continue;
        size_t start = line.cells;
        line_format(&line, STYLE(live ? TONE_FOCUS : TONE_MUTED), "%c ", (char)key->code);
        line_add_string(&line, STYLE(TONE_MUTED), key->meaning);
        if (line.cells <= edge.width)
            mouse_offer(ui, (struct area){edge.left + start, edge.top, line.cells - start, 1}, key->act, key->value);
    }
    if (diff_view_is_full(ui))
        line_add_string(&line, STYLE(TONE_WARNING), review_request(ui) ? "Esc to answer " : "Esc back ");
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
    line_format(&name, STYLE(TONE_TITLE), " %s ",
                json_text(sheet->set->files[sheet->pieces[sheet->top.piece].file].change, "path"));
    line_clip(&name, size_less(area.width, title.cells));
    grid_put_right(grid, (struct area){area.left, area.top - 1, area.width, 1}, 0, &name);
}

static void diff_draw(struct ui *ui, struct grid *grid, struct area area)
{
    struct sheet *sheet = laid_out(ui, area.width);
    sheet_show(sheet, area.height, put_row, &(struct canvas){ui, grid, area});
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

/* The Approvals pane: the request in front, from the gate's own copy. The action comes first, the model's words last.
 */
#include "ui/panes/pane.h"

#include "ui/panes/review.h"
#include "ui/text/pinned.h"
#include "ui/text/wrap.h"
#include "ui/view/summary.h"
#include "ui/view/wording.h"

enum { LABEL_CELLS = 9, FEW_FILES = 3 };

/* Each line of the command starts at a bar and each wrapped row at a dotted one, so that neither can pass for the
 * other or for the pane's own words. Tabs show as escapes. */
static void add_command(struct lines *rows, const char *title, struct view command, size_t width)
{
    AUTO_LINE struct line first = {0};
    AUTO_LINE struct line rest = {0};
    line_add_string(&first, STYLE(TONE_ACCENT), "│ ");
    line_add_string(&rest, STYLE(TONE_ACCENT), "┆ ");
    AUTO_LINE struct line heading = {0};
    line_add(&heading, STYLE(TONE_WARNING), view_of(title));
    wrap_line(rows, &heading, &(struct wrap){width, WRAP_EXACT, NULL, &rest});
    for (struct view piece; view_split(&command, '\n', &piece);) {
        AUTO_LINE struct line line = {0};
        line_add(&line, STYLE(TONE_TITLE), piece);
        wrap_line(rows, &line, &(struct wrap){width, WRAP_EXACT, &first, &rest});
    }
}

/* Below a total, a file is one item of a list. */
static void add_effect(struct lines *rows, const struct request *request, const cJSON *effect, bool listed,
                       size_t width)
{
    if (json_string(effect, "command")) {
        add_command(rows, "Proposes to run", view_of(json_text(effect, "command")), width);
        return;
    }
    if (json_is(effect, "kind", "mcp")) {
        AUTO_FREE char *title = string_format("Proposes to have the MCP server %s run %s with",
                                              json_text(effect, "server"), json_text(effect, "tool"));
        add_command(rows, title, view_of(json_text(effect, "arguments")), width);
        return;
    }
    AUTO_LINE struct line line = {0};
    AUTO_LINE struct line indent = {0};
    line_add_string(&indent, STYLE(TONE_ACCENT), "┆ ");
    line_format(&line, STYLE(TONE_WARNING), listed ? "  %s " : "Proposes to %s ", wording_verb(effect));
    line_add_string(&line, STYLE(TONE_TITLE), wording_object(effect));
    const size_t *position = map_get(&request->changes.positions, view_of(json_text(effect, "path")));
    if (position)
        changed_file_summarise(&line, &request->changes.files[*position]);
    wrap_line(rows, &line, &(struct wrap){width, WRAP_EXACT, NULL, &indent});
}

static void add_fact(struct lines *rows, const char *label, struct style style, const char *text, size_t width)
{
    if (!*text)
        return;
    AUTO_LINE struct line first = {0};
    AUTO_LINE struct line rest = {0};
    AUTO_LINE struct line line = {0};
    line_format(&first, STYLE(TONE_MUTED), "%-*s", LABEL_CELLS, label);
    line_fill(&rest, STYLE(TONE_PLAIN), " ", first.cells);
    line_add(&line, style, view_of(text));
    wrap_line(rows, &line, &(struct wrap){width, WRAP_WORDS, &first, &rest});
}

static void describe_sandbox(struct buf *out, const cJSON *sandbox)
{
    if (!sandbox)
        return;
    if (json_is(sandbox, "network", "none"))
        buf_append_string(out, "no network");
    else if (json_is(sandbox, "network", "proxy"))
        buf_append_string(out, "network only to hosts that you allow");
    else
        buf_format(out, "network: %s", json_text(sandbox, "network"));
    if (json_is(sandbox, "access", "read_only"))
        buf_append_string(out, "; the workspace is read-only");
    else if (json_is(sandbox, "access", "overlay"))
        buf_append_string(
            out, "; writes to a copy of the workspace, and its changes land only after the gate has judged them");
    else
        buf_format(out, "; writes to %s (%s)", json_text(sandbox, "writable"), json_text(sandbox, "access"));
}

/* What holds an action that starts no process. */
static const char *limits_without_sandbox(const cJSON *request)
{
    const cJSON *effect = cJSON_GetArrayItem(json_array(request, "effects"), 0);
    if (json_get(request, "summary") || json_get(effect, "after"))
        return "nothing runs: the gate writes just this";
    if (json_is(effect, "kind", "mcp"))
        return "no new rights: the server acts with its own";
    return json_string(effect, "host") ? "stays closed: the gate makes the connection" : "";
}

static bool has_total(const struct request *request)
{
    const cJSON *summary = json_get(request->json, "summary");
    int effects = cJSON_GetArraySize(json_array(request->json, "effects"));
    if (!summary)
        return effects > 1 && request->changes.count == (size_t)effects;
    return effects != 1 || json_integer(summary, "files", 0) != 1 || json_string(summary, "git");
}

static void add_effects(struct lines *rows, const struct request *request, bool guarded, size_t width)
{
    bool listed = has_total(request);
    const cJSON *effects = json_array(request->json, "effects");
    const cJSON *effect;
    cJSON_ArrayForEach(effect, effects)
        if ((json_string(effect, "guarded") != NULL) == guarded)
            add_effect(rows, request, effect, listed, width);
}

/* So that a deletion is not lost in a list that need not be read. */
static void add_tally(struct line *line, const cJSON *effects)
{
    static const char *const verbs[] = {"delete", "create", "edit"};
    const char *separator = ": ";
    for (size_t i = 0; i < COUNT_OF(verbs); i++) {
        size_t count = 0;
        const cJSON *effect;
        cJSON_ArrayForEach(effect, effects)
            count += string_equal(wording_verb(effect), verbs[i]);
        if (!count)
            continue;
        line_format(line, STYLE(TONE_PLAIN), "%s%s %zu", separator, verbs[i], count);
        separator = ", ";
    }
}

static void add_total(struct lines *rows, const struct request *request, bool many, size_t width)
{
    const cJSON *summary = json_get(request->json, "summary");
    AUTO_LINE struct line line = {0};
    line_add_string(&line, STYLE(TONE_WARNING), summary ? "Proposes to land changes to " : "Proposes to change ");
    if (summary)
        summary_phrase(&line, STYLE(TONE_TITLE), summary);
    else
        line_format(&line, STYLE(TONE_TITLE), "%zu files", request->changes.count);
    if (many)
        add_tally(&line, json_array(request->json, "effects"));
    wrap_line(rows, &line, &(struct wrap){.width = width});
}

/* Of a whole command's changes, the total and the guarded paths must be seen; many other files follow the facts. */
static const struct lines *rows_of(struct review *review, const struct request *request, size_t width)
{
    struct lines *rows = &review->rows;
    if (review->width == width)
        return rows;
    review->width = width;
    lines_truncate(rows, 0);
    const cJSON *summary = json_get(request->json, "summary");
    bool many = summary && cJSON_GetArraySize(json_array(request->json, "effects")) > FEW_FILES;
    if (has_total(request))
        add_total(rows, request, many, width);
    add_effects(rows, request, true, width);
    if (!many)
        add_effects(rows, request, false, width);
    pinned_render(rows, json_array(request->json, "pinned"), width);
    add_fact(rows, "Warning", STYLE(TONE_WARNING), json_text(request->json, "warning"), width);
    add_fact(rows, "Approve", STYLE(TONE_PLAIN), json_text(request->json, "once"), width);
    review->action_rows = rows->count;
    AUTO_BUF struct buf sandbox = {0};
    describe_sandbox(&sandbox, json_get(request->json, "sandbox"));
    if (!sandbox.len)
        buf_append_string(&sandbox, limits_without_sandbox(request->json));
    add_fact(rows, "Sandbox", STYLE(TONE_PLAIN), buf_string(&sandbox), width);
    add_fact(rows, "Rule", STYLE(TONE_PLAIN), json_text(request->json, "rule"), width);
    add_fact(rows, "Grant", STYLE(TONE_PLAIN), json_text(request->json, "grant"), width);
    review->grant_rows = rows->count;
    add_fact(rows, "Command", STYLE(TONE_MUTED), json_text(request->json, "program"), width);
    summary_render(rows, summary, width);
    size_t list_start = rows->count;
    if (many)
        add_effects(rows, request, false, width);
    add_fact(rows, "The model says: ", STYLE_WITH(TONE_MUTED, EMPHASIS_ITALIC), json_text(request->json, "reason"),
             width);
    review->lead_rows = many ? list_start : rows->count;
    return rows;
}

/* The buttons, and with the focus the answer's field. */
static size_t foot_height(const struct ui *ui)
{
    return 1 + (size_t)(ui->focus == PANE_APPROVALS);
}

/* A long list of files comes between the person and the diff only if they come here for it. */
static size_t paged_rows(const struct ui *ui)
{
    return ui->focus == PANE_APPROVALS ? ui->review.rows.count : ui->review.lead_rows;
}

/* With a blank row above the buttons. */
static size_t approvals_height(struct ui *ui, size_t width)
{
    const struct request *request = review_request(ui);
    return request ? rows_of(&ui->review, request, width)->count + 1 + foot_height(ui) : 1;
}

size_t approvals_tight_height(struct ui *ui, size_t width)
{
    rows_of(&ui->review, review_request(ui), width);
    return paged_rows(ui) + foot_height(ui);
}

size_t approvals_overflow(const struct ui *ui)
{
    return size_less(paged_rows(ui) + foot_height(ui), ui->areas[PANE_APPROVALS].height);
}

static const struct {
    const char *label;
    uint8_t tone;
} buttons[] = {
    [BUTTON_ONCE] = {"[y approve]", TONE_GOOD},
    [BUTTON_GRANT] = {"[a grant]", TONE_WARNING},
    [BUTTON_REJECT] = {"[n reject]", TONE_DANGER},
    [BUTTON_NOTE] = {"[n why…]", TONE_DANGER},
};

static void draw_buttons(struct ui *ui, struct grid *grid, struct area row, const struct request *request)
{
    struct review *review = &ui->review;
    if (row.left != review->buttons.left || row.top != review->buttons.top)
        review->buttons_ms = ui->now_ms;
    review->buttons = row;
    AUTO_LINE struct line line = {0};
    for (size_t i = 0; i < COUNT_OF(buttons); i++) {
        if (i == BUTTON_GRANT && !json_string(request->json, "grant"))
            continue;
        bool usable = i == BUTTON_ONCE ? review->action_seen : i != BUTTON_GRANT || review->grant_seen;
        size_t start = line.cells;
        line_add_string(&line, usable ? STYLE_WITH(buttons[i].tone, EMPHASIS_BOLD) : STYLE(TONE_MUTED),
                        buttons[i].label);
        if (line.cells < row.width)
            mouse_offer_button(ui, (struct area){row.left + start, row.top, line.cells - start, row.height},
                               review_button_down, review_button_up, i);
        line_add_string(&line, STYLE(TONE_PLAIN), " ");
    }
    const char *advice = " Click, or type it + Enter";
    line_add_string(&line, STYLE(TONE_MUTED), line.cells + view_of(advice).len <= row.width ? advice : "+ Enter");
    grid_put(grid, row, 0, &line);
}

/* On the frame's lower edge, since a small screen has no row to spare. */
static void draw_unseen(struct ui *ui, struct grid *grid, struct area edge, size_t shown)
{
    const struct review *review = &ui->review;
    AUTO_LINE struct line status = {0};
    size_t unseen = diff_view_unseen(ui);
    if (review->action_seen && unseen)
        line_format(&status, STYLE(TONE_WARNING), " %zu diff line%s unseen ", unseen, wording_plural(unseen));
    bool paged = (!ui->pane_chosen || ui->focus == PANE_APPROVALS) && review->text.first < approvals_overflow(ui);
    scroll_describe(&status, STYLE(TONE_WARNING), &review->text, size_less(review->rows.count, shown), paged);
    grid_put(grid, edge, 0, &status);
}

static void draw_foot(struct ui *ui, struct grid *grid, struct area foot, const struct request *request)
{
    if (review_is_read_only(ui)) {
        AUTO_LINE struct line line = {0};
        line_add_string(&line, STYLE(TONE_MUTED), "This screen only watches, and cannot answer.");
        grid_put(grid, foot, 0, &line);
        return;
    }
    draw_buttons(ui, grid, area_take_top(&foot, 1), request);
    field_draw(&ui->answer, grid, foot, "y, a, or n and a note for the model", true);
}

static void approvals_draw(struct ui *ui, struct grid *grid, struct area area)
{
    struct review *review = &ui->review;
    struct request *request = review_request(ui);
    if (!request) {
        AUTO_LINE struct line line = {0};
        line_add_string(&line, STYLE(TONE_MUTED), "Nothing is waiting for you.");
        grid_put(grid, area, 0, &line);
        return;
    }
    struct area foot = area_take_bottom(&area, foot_height(ui));
    scroll_draw(&review->text, grid, area, rows_of(review, request, area.width));
    review->visible = area.height > 0;
    review->action_seen |= review->text.seen >= review->action_rows;
    review->grant_seen |= review->text.seen >= review->grant_rows;
    draw_foot(ui, grid, foot, request);
    draw_unseen(ui, grid, area_lower_edge(ui->areas[PANE_APPROVALS]), area.height);
}

static void approvals_badge(const struct ui *ui, struct line *out)
{
    const struct request *request = review_request(ui);
    if (request && ui->scene.request_count > 1)
        line_format(out, STYLE(TONE_WARNING), " %td of %zu (Ctrl-N)", request - ui->scene.requests + 1,
                    ui->scene.request_count);
    else if (request)
        line_add_string(out, STYLE(TONE_WARNING), " 1 waiting");
}

/* At most a windowful, so that paging skips no row. */
static void approvals_scroll(struct ui *ui, int rows)
{
    int window = (int)size_less(ui->areas[PANE_APPROVALS].height, foot_height(ui));
    scroll_by(&ui->review.text, rows > window ? window : rows < -window ? -window : rows);
}

const struct pane approvals_pane = {"Approvals", approvals_badge, approvals_height, approvals_draw, approvals_scroll};

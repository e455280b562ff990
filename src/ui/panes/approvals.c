/* The Approvals pane: the request in front, from the gate's own copy. The action comes first, the model's words last.
 */
#include "ui/panes/pane.h"

#include "ui/panes/buttons.h"
#include "ui/panes/draft_request.h"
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
    const struct changed_file *file = changeset_find(&request->changes, effect);
    if (file)
        changed_file_summarise(&line, file);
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

/* A draft's rows follow the selection, and are then read anew. */
static const struct lines *approvals_draft_rows(struct ui *ui, const struct request *request, size_t width)
{
    struct review *review = &ui->review;
    size_t edition = ui->scene.draft.changes.revision + ui->scene.draft.choices;
    if (review->width == width && review->edition == edition && review->names_listed == review->names_wanted)
        return &review->rows;
    review->action_seen &= review->edition == edition;
    review->text = (struct scroll){0};
    review->width = width;
    review->edition = edition;
    review->names_listed = review->names_wanted;
    lines_truncate(&review->rows, 0);
    review->action_rows = draft_request_render(&review->rows, ui, request, review->names_listed, width);
    review->grant_rows = review->lead_rows = review->rows.count;
    return &review->rows;
}

/* Of a whole command's changes, the total and the guarded paths must be seen; many other files follow the facts. */
static const struct lines *rows_of(struct ui *ui, const struct request *request, size_t width)
{
    if (json_string(request->json, "draft"))
        return approvals_draft_rows(ui, request, width);
    struct review *review = &ui->review;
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

/* Whether the pane has buttons for the draft while no request waits. */
static bool approvals_has_commands(const struct ui *ui)
{
    struct tally tally = selection_tally(&ui->scene.draft.changes, &ui->scene.draft);
    return (shown_draft_has_work(&ui->scene.draft) || tally.picked) && !scene_busy(&ui->scene) &&
           !json_get(ui->hello, "watch");
}

static void approvals_idle_rows(struct lines *rows, const struct ui *ui, size_t width)
{
    if (!approvals_has_commands(ui))
        line_add_string(lines_add(rows), STYLE(TONE_MUTED), "Nothing is waiting for you.");
    if (!scene_busy(&ui->scene))
        draft_request_render_idle(rows, ui, width);
}

/* A draft's request leaves the room to its diff. Any other has a blank row above the buttons. */
static size_t approvals_height(struct ui *ui, size_t width)
{
    const struct request *request = review_request(ui);
    if (request)
        return rows_of(ui, request, width)->count + !request->whole + foot_height(ui);
    AUTO_LINES struct lines rows = {0};
    approvals_idle_rows(&rows, ui, width);
    return rows.count + approvals_has_commands(ui);
}

size_t approvals_tight_height(struct ui *ui, size_t width)
{
    rows_of(ui, review_request(ui), width);
    return paged_rows(ui) + foot_height(ui);
}

size_t approvals_overflow(const struct ui *ui)
{
    return size_less(paged_rows(ui) + foot_height(ui), ui->areas[PANE_APPROVALS].height);
}

/* On the frame's lower edge, since a small screen has no row to spare. */
static void draw_unseen(struct ui *ui, struct grid *grid, struct area edge, size_t shown)
{
    const struct review *review = &ui->review;
    AUTO_LINE struct line status = {0};
    size_t unseen = diff_view_unseen(ui);
    if (json_string(review_request(ui)->json, "draft"))
        draft_request_unseen(&status, ui, review_request(ui));
    else if (review->action_seen && unseen)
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
    buttons_draw(ui, grid, area_take_top(&foot, 1), request);
    field_draw(&ui->answer, grid, foot,
               request->whole ? "y, or n and a reason for the model" : "y, a, or n and a note for the model", true);
}

static void approvals_draw_idle(struct ui *ui, struct grid *grid, struct area area)
{
    AUTO_LINES struct lines rows = {0};
    approvals_idle_rows(&rows, ui, area.width);
    grid_put_rows(grid, area_take_top(&area, rows.count), &rows, 0);
    if (approvals_has_commands(ui))
        buttons_draw_idle(ui, grid, area_take_top(&area, 1));
}

static void approvals_see_names(struct ui *ui)
{
    struct changeset *set = &ui->scene.draft.changes;
    for (size_t i = 0; i < set->count; i++)
        set->files[i].named |= selection_of_file(&set->files[i]) != CHOICE_NONE;
}

static void approvals_draw(struct ui *ui, struct grid *grid, struct area area)
{
    struct review *review = &ui->review;
    struct request *request = review_request(ui);
    if (!request) {
        approvals_draw_idle(ui, grid, area);
        return;
    }
    struct area foot = area_take_bottom(&area, foot_height(ui));
    scroll_draw(&review->text, grid, area, rows_of(ui, request, area.width));
    review->visible = area.height > 0;
    review->action_seen |= review->text.seen >= review->action_rows;
    review->grant_seen |= review->text.seen >= review->grant_rows;
    if (review->names_listed && review->text.seen >= review->action_rows)
        approvals_see_names(ui);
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

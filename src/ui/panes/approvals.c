/* The Approvals pane: the request in front, from the gate's own copy. The action comes first, the model's words last.
 */
#include "ui/panes/pane.h"

#include "ui/panes/review.h"
#include "ui/text/pinned.h"
#include "ui/text/wrap.h"
#include "ui/view/summary.h"
#include "ui/view/wording.h"

enum { LABEL_CELLS = 9, FOOT_ROWS = 2, FEW_FILES = 3 };

/* Each line of the command starts at a bar and each wrapped row at a dotted one, so that neither can pass for the
 * other or for the pane's own words. Tabs show as escapes. */
static void add_command(struct lines *rows, const char *title, struct view command, size_t width)
{
    AUTO_LINE struct line first = {0};
    AUTO_LINE struct line rest = {0};
    line_add_string(&first, STYLE(TONE_ACCENT), "│ ");
    line_add_string(&rest, STYLE(TONE_ACCENT), "┆ ");
    AUTO_LINE struct line heading = {0};
    line_add_string(&heading, STYLE(TONE_WARNING), title);
    wrap_line(rows, &heading, &(struct wrap){width, WRAP_EXACT, NULL, &rest});
    for (struct view piece; view_split(&command, '\n', &piece);) {
        AUTO_LINE struct line line = {0};
        line_add(&line, STYLE(TONE_TITLE), piece);
        wrap_line(rows, &line, &(struct wrap){width, WRAP_EXACT, &first, &rest});
    }
}

static void add_effect(struct lines *rows, const struct request *request, const cJSON *effect, size_t width)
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
    line_format(&line, STYLE(TONE_WARNING), "Proposes to %s ", wording_verb(effect));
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
    line_add_string(&line, style, text);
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
        buf_append_string(out, "; its changes land only after the gate has judged them");
    else
        buf_format(out, "; writes to %s (%s)", json_text(sandbox, "writable"), json_text(sandbox, "access"));
}

static void add_effects(struct lines *rows, const struct request *request, bool guarded, size_t width)
{
    const cJSON *effects = json_array(request->json, "effects");
    const cJSON *effect;
    cJSON_ArrayForEach(effect, effects)
        if ((json_string(effect, "guarded") != NULL) == guarded)
            add_effect(rows, request, effect, width);
}

static void add_total(struct lines *rows, const cJSON *summary, size_t width)
{
    AUTO_LINE struct line line = {0};
    line_add_string(&line, STYLE(TONE_WARNING), "Proposes to land changes to ");
    summary_phrase(&line, STYLE(TONE_TITLE), summary);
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
    if (summary)
        add_total(rows, summary, width);
    add_effects(rows, request, true, width);
    if (!many)
        add_effects(rows, request, false, width);
    pinned_render(rows, json_array(request->json, "pinned"), width);
    add_fact(rows, "Warning", STYLE(TONE_WARNING), json_text(request->json, "warning"), width);
    add_fact(rows, "Approve", STYLE(TONE_PLAIN), json_text(request->json, "once"), width);
    review->action_rows = rows->count;
    AUTO_BUF struct buf sandbox = {0};
    describe_sandbox(&sandbox, json_get(request->json, "sandbox"));
    add_fact(rows, "Sandbox", STYLE(TONE_PLAIN), buf_string(&sandbox), width);
    add_fact(rows, "Rule", STYLE(TONE_PLAIN), json_text(request->json, "rule"), width);
    add_fact(rows, "Grant", STYLE(TONE_PLAIN), json_text(request->json, "grant"), width);
    review->grant_rows = rows->count;
    add_fact(rows, "Command", STYLE(TONE_MUTED), json_text(request->json, "program"), width);
    add_fact(rows, "The model says: ", STYLE_WITH(TONE_MUTED, EMPHASIS_ITALIC), json_text(request->json, "reason"),
             width);
    summary_render(rows, summary, width);
    if (many)
        add_effects(rows, request, false, width);
    return rows;
}

static size_t foot_height(const struct ui *ui)
{
    return FOOT_ROWS + (size_t)(ui->focus == PANE_APPROVALS);
}

static size_t height(struct ui *ui, size_t width)
{
    const struct request *request = review_request(ui);
    return request ? rows_of(&ui->review, request, width)->count + foot_height(ui) : 1;
}

static void add_unseen_diff(struct line *out, struct ui *ui, struct request *request)
{
    const struct scroll *diff = &ui->review.diff;
    if (changeset_is_empty(&request->changes) || diff->all_seen)
        return;
    size_t unseen =
        size_less(changeset_rows(&request->changes, diff->width ? diff->width : ui->review.width)->count, diff->seen);
    line_format(out, STYLE(TONE_WARNING), "%zu diff line%s unseen  ", unseen, wording_plural(unseen));
}

static void add_key(struct line *out, const char *key, bool usable, const char *meaning)
{
    line_add_string(out, STYLE(usable ? TONE_FOCUS : TONE_MUTED), key);
    line_format(out, STYLE(usable ? TONE_PLAIN : TONE_MUTED), " %s  ", meaning);
}

static void draw_foot(struct ui *ui, struct grid *grid, struct area foot, struct request *request, size_t shown)
{
    const struct review *review = &ui->review;
    AUTO_LINE struct line unseen = {0};
    if (review->action_seen)
        add_unseen_diff(&unseen, ui, request);
    scroll_describe(&unseen, STYLE(TONE_WARNING), &review->text, shown, review->rows.count);
    grid_put(grid, area_take_top(&foot, 1), 0, &unseen);

    AUTO_LINE struct line keys = {0};
    add_key(&keys, "y", review->action_seen, "approve");
    if (json_string(request->json, "grant"))
        add_key(&keys, "a", review->grant_seen, "grant");
    add_key(&keys, "n [why]", true, "reject");
    line_add_string(&keys, STYLE(TONE_MUTED), "+ Enter");
    grid_put(grid, area_take_top(&foot, 1), 0, &keys);
    field_draw(&ui->answer, grid, foot, "Your answer", true);
}

static void draw(struct ui *ui, struct grid *grid, struct area area)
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
    draw_foot(ui, grid, foot, request, area.height);
}

static void badge(const struct ui *ui, struct line *out)
{
    const struct request *request = review_request(ui);
    if (request && ui->scene.request_count > 1)
        line_format(out, STYLE(TONE_WARNING), " %td of %zu (Ctrl-N)", request - ui->scene.requests + 1,
                    ui->scene.request_count);
    else if (request)
        line_add_string(out, STYLE(TONE_WARNING), " 1 waiting");
}

/* At most a windowful, so that paging skips no row. */
static void scroll(struct ui *ui, int rows)
{
    int window = (int)size_less(ui->areas[PANE_APPROVALS].height, foot_height(ui));
    scroll_by(&ui->review.text, rows > window ? window : rows < -window ? -window : rows);
}

const struct pane approvals_pane = {"Approvals", badge, height, draw, scroll};

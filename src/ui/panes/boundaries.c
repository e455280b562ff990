/* The Boundaries pane. It repeats what the gate measured, and has no status of its own to offer. */
#include "ui/panes/pane.h"

#include "core/proto/names.h"
#include "ui/text/wrap.h"
#include "ui/view/wording.h"

enum { NAME_CELLS = 20, STATUS_CELLS = 10 };

static const struct {
    enum tone tone;
    const char *mark;
} looks[] = {
    [BOUNDARY_OPEN] = {TONE_DANGER, "✗"},     [BOUNDARY_ADVISORY] = {TONE_WARNING, "○"},
    [BOUNDARY_REDUCED] = {TONE_WARNING, "◐"}, [BOUNDARY_BLOCKED] = {TONE_ACCENT, "■"},
    [BOUNDARY_ENFORCED] = {TONE_GOOD, "●"},
};

static size_t status_of(const cJSON *boundary)
{
    int status = name_index(boundary_status_names, json_text(boundary, "status"));
    return status < 0 ? BOUNDARY_OPEN : (size_t)status;
}

static void add_fact(struct lines *rows, const char *label, enum tone tone, struct view text, size_t width)
{
    AUTO_LINE struct line first = {0};
    AUTO_LINE struct line rest = {0};
    line_format(&first, STYLE(TONE_MUTED), "%-*s", STATUS_CELLS, label);
    line_fill(&rest, STYLE(TONE_PLAIN), " ", first.cells);
    wrap_text(rows, STYLE(tone), text, &(struct wrap){width, WRAP_WORDS, &first, &rest});
}

/* The time of day, since an age would need the screen to wake while idle. */
static struct view time_of(const cJSON *event)
{
    return view_slice(view_of(json_text(event, "ts")), sizeof "2026-01-02", sizeof "2026-01-02 03:04:05" - 1);
}

static void add_boundary(struct lines *rows, const cJSON *boundary, bool timed, bool selected)
{
    struct style style = STYLE(looks[status_of(boundary)].tone);
    struct line *row = lines_add(rows);
    line_format(row, style, "%s ", selected ? "▸" : looks[status_of(boundary)].mark);
    line_format(row, STYLE(selected ? TONE_FOCUS : TONE_PLAIN), "%-*s ", NAME_CELLS - 3, json_text(boundary, "id"));
    line_format(row, style, "%-*s", STATUS_CELLS, json_text(boundary, "status"));
    if (timed && time_of(boundary).len)
        line_format(row, STYLE(TONE_MUTED), "%.*s UTC  ", VIEW_ARGS(time_of(boundary)));
    line_add_string(row, STYLE(TONE_MUTED), json_text(boundary, "mechanism"));
}

/* A gap of another setting is left out only once the probes have shown which one this run has. */
static bool boundaries_applies(const cJSON *gap, const struct scene *scene)
{
    const cJSON *files = json_get(scene->boundaries, "shell_files");
    if (!files || !json_string(gap, "only"))
        return true;
    if (json_is(gap, "only", "macos"))
        return view_find(view_of(json_text(files, "mechanism")), VIEW("Seatbelt")) != NOT_FOUND;
    if (json_is(gap, "only", "reduced"))
        return status_of(files) != BOUNDARY_ENFORCED;
    return status_of(json_get(scene->boundaries, "transactions")) != BOUNDARY_ENFORCED;
}

/* A row for each finding. */
static void add_evidence(struct lines *rows, struct view rest, size_t width)
{
    for (const char *label = "Evidence"; rest.len; label = "") {
        size_t end = size_min(view_find(rest, VIEW("; ")), rest.len);
        add_fact(rows, label, TONE_PLAIN, view_slice(rest, 0, end), width);
        rest = view_from(rest, size_min(end + 2, rest.len));
    }
}

/* Of one boundary, or all if `id` is NULL. */
static void add_gaps(struct lines *rows, const struct ui *ui, const char *id, size_t width)
{
    const cJSON *gaps = json_array(ui->hello, "gaps");
    const cJSON *gap;
    cJSON_ArrayForEach(gap, gaps) {
        if (!boundaries_applies(gap, &ui->scene) || (id && !json_true(json_get(gap, "boundaries"), id)))
            continue;
        lines_add(rows);
        add_fact(rows, "Known gap", TONE_WARNING, view_of(json_text(gap, "text")), width);
        add_fact(rows, "Eased by", TONE_PLAIN, view_of(json_text(gap, "mitigation")), width);
    }
}

/* The row after the last boundary is the run's own: its hashes in full, and every gap. */
static void render_open(struct lines *rows, const struct ui *ui, size_t width)
{
    const cJSON *boundary = cJSON_GetArrayItem(ui->scene.boundaries, (int)ui->boundary_row);
    if (!boundary) {
        add_fact(rows, "Policy", TONE_PLAIN, view_of(json_text(ui->scene.run, "policy_hash")), width);
        add_fact(rows, "Audit", TONE_PLAIN, view_of(ui->scene.audit_head), width);
        add_gaps(rows, ui, NULL, width);
        return;
    }
    add_boundary(rows, boundary, true, false);
    add_fact(rows, "Mechanism", TONE_PLAIN, view_of(json_text(boundary, "mechanism")), width);
    add_evidence(rows, view_of(json_text(boundary, "probe")), width);
    add_gaps(rows, ui, json_text(boundary, "id"), width);
}

static void add_server(struct lines *rows, const cJSON *server, size_t width, bool detailed)
{
    long long withheld = json_integer(server, "withheld", 0);
    struct line *row = lines_add(rows);
    line_format(row, STYLE(TONE_PLAIN), "◆ mcp %s  ", json_text(server, "name"));
    line_add_string(row, STYLE(json_is(server, "state", "ready") ? TONE_GOOD : TONE_WARNING),
                    json_text(server, "state"));
    if (withheld)
        line_format(row, STYLE(TONE_WARNING), ", %lld withheld", withheld);
    line_format(row, STYLE(TONE_MUTED), "  pin %.8s", json_string(server, "pin") ? json_text(server, "pin") : "none");
    add_fact(rows, "", TONE_MUTED, view_of(json_text(server, "confinement")), width);
    if (detailed && json_string(server, "detail"))
        add_fact(rows, "", TONE_WARNING, view_of(json_text(server, "detail")), width);
}

static void add_contact(struct lines *rows, const struct contact *contact)
{
    struct line *row = lines_add(rows);
    line_format(row, STYLE(TONE_PLAIN), "→ %s  ", contact->host);
    wording_amount(row, STYLE(TONE_MUTED), contact->sent, "B sent, ");
    wording_amount(row, STYLE(TONE_MUTED), contact->received, "B received");
}

static void add_violation(struct lines *rows, const cJSON *violation)
{
    struct line *row = lines_add(rows);
    line_add_string(row, STYLE(TONE_DANGER), "✗ refused to ");
    line_format(row, STYLE(TONE_PLAIN), "%s %s  ", wording_verb(violation), wording_object(violation));
    wording_rule(row, violation);
}

/* Where `excess` rows would not fit, the weakest come first, and the good news gives up its rows to the rest. */
static void add_boundaries_briefly(struct lines *rows, const cJSON *boundaries, size_t excess)
{
    size_t enforced = 0;
    const cJSON *boundary;
    for (size_t status = 0; status < COUNT_OF(looks); status++) {
        cJSON_ArrayForEach(boundary, boundaries) {
            if (status_of(boundary) != status)
                continue;
            add_boundary(rows, boundary, false, false);
            enforced += status == BOUNDARY_ENFORCED;
        }
    }
    size_t folded = size_min(enforced, excess + 1);
    lines_truncate(rows, rows->count - folded);
    if (folded)
        line_format(lines_add(rows), STYLE(TONE_GOOD), "%s %zu %senforced", looks[BOUNDARY_ENFORCED].mark, folded,
                    folded < enforced ? "more " : "");
}

static void boundaries_render(struct lines *rows, const struct ui *ui, size_t width, size_t excess)
{
    const struct scene *scene = &ui->scene;
    const cJSON *item;
    bool focused = ui->focus == PANE_BOUNDARIES;
    if (focused && ui->boundary_open) {
        render_open(rows, ui, width);
        return;
    }
    if (!scene->boundaries)
        line_add_string(lines_add(rows), STYLE(TONE_MUTED), "Not probed yet.");
    if (excess)
        add_boundaries_briefly(rows, scene->boundaries, excess);
    else
        cJSON_ArrayForEach(item, scene->boundaries)
            add_boundary(rows, item, focused, focused && rows->count == ui->boundary_row);
    bool selected = focused && rows->count == ui->boundary_row;
    line_format(lines_add(rows), STYLE(selected ? TONE_FOCUS : TONE_MUTED), "%spolicy %.8s · audit %.8s · network %s",
                selected ? "▸ " : "", json_text(scene->run, "policy_hash"),
                scene->audit_head ? scene->audit_head : "none", json_text(scene->run, "network"));
    cJSON_ArrayForEach(item, scene->servers)
        add_server(rows, item, width, focused);
    for (int i = cJSON_GetArraySize(scene->violations); i--;)
        add_violation(rows, cJSON_GetArrayItem(scene->violations, i));
    for (size_t i = 0; i < scene->contact_count; i++)
        add_contact(rows, &scene->contacts[i]);
}

void boundaries_summarise(struct line *out, const struct scene *scene)
{
    size_t counts[COUNT_OF(looks)] = {0};
    const cJSON *boundary;
    cJSON_ArrayForEach(boundary, scene->boundaries)
        counts[status_of(boundary)]++;
    line_add_string(out, STYLE(TONE_MUTED), scene->boundaries ? "Boundaries" : "Boundaries not probed yet");
    /* Weakest first, so that a narrow screen cuts the good news. */
    for (size_t status = 0; status < COUNT_OF(looks); status++)
        if (counts[status])
            line_format(out, STYLE(looks[status].tone), "  %s %zu %s", looks[status].mark, counts[status],
                        boundary_status_names[status]);
    if (scene->violation_count)
        line_format(out, STYLE(TONE_DANGER), "  %zu refused", scene->violation_count);
}

static void boundaries_badge(const struct ui *ui, struct line *out)
{
    if (ui->scene.violation_count)
        line_format(out, STYLE(TONE_DANGER), " %zu refused", ui->scene.violation_count);
}

static size_t boundaries_height(struct ui *ui, size_t width)
{
    AUTO_LINES struct lines rows = {0};
    boundaries_render(&rows, ui, width, 0);
    ui->boundary_rows = rows.count;
    return rows.count + (ui->focus == PANE_BOUNDARIES);
}

static void boundaries_draw(struct ui *ui, struct grid *grid, struct area area)
{
    AUTO_LINES struct lines rows = {0};
    bool focused = ui->focus == PANE_BOUNDARIES;
    struct area edge = area_lower_edge(area);
    if (ui->boundaries_focused && !focused)
        ui->boundaries.first = 0;
    ui->boundaries_focused = focused;
    boundaries_render(&rows, ui, area.width, focused ? 0 : size_less(ui->boundary_rows, area.height));
    AUTO_LINE struct line keys = {0};
    line_format(&keys, STYLE(TONE_ACCENT), "%s · Ctrl-P probes again",
                ui->boundary_open ? "↑↓ scroll · Esc goes back" : "↑↓ select · Enter opens");
    grid_put(grid, area_take_bottom(&area, focused), 0, &keys);
    scroll_draw(&ui->boundaries, grid, area, &rows);
    AUTO_LINE struct line mark = {0};
    scroll_describe(&mark, STYLE(TONE_MUTED), &ui->boundaries, size_less(rows.count, area.height), focused);
    grid_put(grid, edge, 0, &mark);
}

static void boundaries_scroll(struct ui *ui, int rows)
{
    scroll_by(&ui->boundaries, rows);
}

bool boundaries_press(struct ui *ui, const struct press *press)
{
    bool enter = press->code == '\r' && !press->alt && !ui->input.composer.text.len;
    if (enter || (press->code == PRESS_ESCAPE && ui->boundary_open)) {
        ui->boundary_open = !ui->boundary_open;
        ui->boundaries.first = 0;
        return true;
    }
    bool down = press->code == PRESS_DOWN;
    size_t end = down ? (size_t)cJSON_GetArraySize(ui->scene.boundaries) : 0;
    /* Beyond the last row, the arrows scroll on to the refusals and the hosts. */
    if (ui->boundary_open || (!down && press->code != PRESS_UP) || ui->boundary_row == end)
        return false;
    ui->boundary_row = down ? ui->boundary_row + 1 : ui->boundary_row - 1;
    size_t window = size_max(size_less(ui->areas[PANE_BOUNDARIES].height, 1), 1);
    ui->boundaries.first = size_less(ui->boundary_row + 1, window);
    return true;
}

const struct pane boundaries_pane = {"Boundaries", boundaries_badge, boundaries_height, boundaries_draw,
                                     boundaries_scroll};

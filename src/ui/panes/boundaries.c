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

static void add_detail(struct lines *rows, const char *text, size_t width)
{
    AUTO_LINE struct line indent = {0};
    line_fill(&indent, STYLE(TONE_PLAIN), " ", 4);
    if (*text)
        wrap_text(rows, STYLE(TONE_MUTED), view_of(text), &(struct wrap){width, WRAP_WORDS, &indent, &indent});
}

static void add_boundary(struct lines *rows, const cJSON *boundary, size_t width, bool detailed)
{
    struct style style = STYLE(looks[status_of(boundary)].tone);
    struct line *row = lines_add(rows);
    line_format(row, style, "%s ", looks[status_of(boundary)].mark);
    line_format(row, STYLE(TONE_PLAIN), "%-*s ", NAME_CELLS - 3, json_text(boundary, "id"));
    line_format(row, style, "%-*s", STATUS_CELLS, json_text(boundary, "status"));
    if (!detailed) {
        line_add_string(row, STYLE(TONE_MUTED), json_text(boundary, "mechanism"));
        return;
    }
    add_detail(rows, json_text(boundary, "mechanism"), width);
    add_detail(rows, json_text(boundary, "probe"), width);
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

/* With the focus, each boundary shows its evidence. */
static void render(struct lines *rows, const struct ui *ui, size_t width)
{
    const struct scene *scene = &ui->scene;
    const cJSON *item;
    if (!scene->boundaries)
        line_add_string(lines_add(rows), STYLE(TONE_MUTED), "Not probed yet.");
    cJSON_ArrayForEach(item, scene->boundaries)
        add_boundary(rows, item, width, ui->focus == PANE_BOUNDARIES);
    line_format(lines_add(rows), STYLE(TONE_MUTED), "policy %.8s · audit %.8s · network %s",
                json_text(scene->run, "policy_hash"), scene->audit_head ? scene->audit_head : "none",
                json_text(scene->run, "network"));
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

static void badge(const struct ui *ui, struct line *out)
{
    if (ui->scene.violation_count)
        line_format(out, STYLE(TONE_DANGER), " %zu refused", ui->scene.violation_count);
}

static size_t height(struct ui *ui, size_t width)
{
    AUTO_LINES struct lines rows = {0};
    render(&rows, ui, width);
    return rows.count;
}

static void draw(struct ui *ui, struct grid *grid, struct area area)
{
    AUTO_LINES struct lines rows = {0};
    render(&rows, ui, area.width);
    scroll_draw_marked(&ui->boundaries, grid, area, &rows);
}

static void scroll(struct ui *ui, int rows)
{
    scroll_by(&ui->boundaries, rows);
}

const struct pane boundaries_pane = {"Boundaries", badge, height, draw, scroll};

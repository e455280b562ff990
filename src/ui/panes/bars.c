#include "ui/panes/bars.h"

#include "ui/panes/pane.h"
#include "ui/panes/review.h"
#include "ui/view/draft_rows.h"
#include "ui/view/wording.h"

#include <string.h>

enum { CROWDED_PERCENT = 80, LEAST_NAME = 7 };

static void add_place(struct line *out, const cJSON *run)
{
    const char *workspace = json_text(run, "workspace");
    const char *slash = strrchr(workspace, '/');
    line_add_string(out, STYLE(TONE_PLAIN), slash && slash[1] ? slash + 1 : workspace);
    if (json_string(run, "branch"))
        line_format(out, STYLE(TONE_MUTED), " on %s", json_text(run, "branch"));
}

void bars_draw_header(struct ui *ui, struct grid *grid, struct area area, bool tabs)
{
    AUTO_LINE struct line left = {0};
    AUTO_LINE struct line right = {0};
    if (tabs) {
        for (size_t i = 0; i < PANE_COUNT; i++) {
            size_t start = left.cells;
            line_format(&left, ui->focus == i ? STYLE_WITH(TONE_FOCUS, EMPHASIS_REVERSE) : STYLE(TONE_MUTED), " %s ",
                        panes[i]->title);
            mouse_offer(ui, (struct area){area.left + start, area.top, left.cells - start, 1}, mouse_focus, i);
        }
    } else {
        line_add_string(&left, STYLE(TONE_FOCUS), " Holdfast  ");
        add_place(&left, ui->scene.run);
    }
    if (json_true(ui->scene.run, "demo"))
        line_add_string(&right, STYLE(TONE_WARNING), "Demo: the model is a script");
    else if (tabs)
        add_place(&right, ui->scene.run);
    line_clip(&right, size_less(area.width, left.cells + 3));
    grid_put(grid, area, 0, &left);
    grid_put_right(grid, area_inset(area, 1, 0), 0, &right);
}

static const char *bars_placeholder(const struct ui *ui)
{
    if (!json_get(ui->hello, "watch") && ui->focus == PANE_DIFF && diff_view_shows_draft(ui))
        return scene_busy(&ui->scene) ? "x and X act on the draft · Tab on to write a prompt"
                                      : "x, X and e act on the draft · Esc to write a prompt";
    if (!json_get(ui->hello, "watch"))
        return ui->question ? "Your words, or a choice's number" : "Ask anything · / commands · @ files · ? help";
    return json_is(ui->hello, "watch", "approve") && !ui->detached
               ? "Answer requests here · Tab: next pane · Ctrl-C leaves"
               : "Tab moves between the panes · Ctrl-C leaves";
}

void bars_draw_input(struct ui *ui, struct grid *grid, struct area area)
{
    bool focused = ui->focus != PANE_APPROVALS || !review_request(ui);
    grid_frame(grid, area, STYLE(focused ? TONE_ACCENT : TONE_BORDER));
    AUTO_LINE struct line label = {0};
    if (json_get(ui->hello, "watch"))
        line_format(&label, STYLE(TONE_WARNING), " Watching %s ",
                    ui->detached                          ? "a finished run"
                    : json_is(ui->hello, "watch", "read") ? "read-only"
                                                          : "as an approver");
    else if (ui->question)
        line_add_string(&label, STYLE(TONE_ACCENT), " Your reply to the model's question ");
    else if (view_starts(buf_view(&ui->input.composer.text), "!"))
        line_add_string(&label, STYLE(TONE_ACCENT), " Your own command, in the sandbox ");
    else if (ui->queued.count)
        line_format(&label, STYLE(TONE_MUTED), " %zu queued: %.200s ", ui->queued.count,
                    ui->queued.items[ui->queued.count - 1]);
    grid_put(grid, area_inset(area, 2, 0), 0, &label);
    struct area inside = area_inset(area, 2, 1);
    ui->input_width = inside.width;
    field_draw(&ui->input, grid, inside, bars_placeholder(ui), focused);
}

static void bars_add_unlanded(struct line *out, const struct shown_draft *draft)
{
    if (!shown_draft_has_work(draft))
        return;
    size_t conflicts = selection_tally(&draft->changes, NULL).conflicts;
    line_add_string(out, STYLE(TONE_MUTED), " · ");
    draft_rows_amount(out, STYLE(TONE_WARNING), draft, false);
    line_add_string(out, STYLE(TONE_WARNING), " unlanded");
    if (draft->paused)
        line_add_string(out, STYLE(TONE_WARNING), " · paused");
    if (conflicts)
        line_format(out, STYLE(TONE_DANGER), " · %zu conflict%s%s", conflicts, wording_plural(conflicts),
                    conflicts == shown_draft_files(draft) ? " (/resolve)" : "");
}

static void add_activity(struct line *out, const struct ui *ui)
{
    const struct scene *scene = &ui->scene;
    bool asked = ui->question && !json_get(ui->hello, "watch");
    if (ui->detached) {
        line_add_string(out, STYLE(TONE_MUTED), "Ended");
        return;
    }
    if (scene->request_count && review_is_read_only(ui)) {
        line_add_string(out, STYLE(TONE_WARNING), "? Waiting for an answer");
    } else if (review_draft_request(ui)) {
        bool asking = !draft_review_is_void(ui, review_request(ui));
        line_add_string(out, STYLE(asking ? TONE_WARNING : TONE_MUTED), asking ? "? Waiting for you" : "Ready");
    } else if (scene->request_count) {
        line_add_string(out, STYLE(TONE_WARNING), "? Waiting for you");
        if (ui->input.composer.text.len > 1 && ui->focus != PANE_APPROVALS)
            line_add_string(out, STYLE(TONE_MUTED), " · Tab answers, keeping the input");
    } else if (asked) {
        line_add_string(out, STYLE(TONE_WARNING), "? Waiting for your reply");
    } else if (scene_busy(scene)) {
        line_add_string(out, STYLE(TONE_ACCENT), scene->commands_running ? "● Running" : "● Working");
        if (!json_get(ui->hello, "watch"))
            line_add_string(out, STYLE(TONE_MUTED), " · Esc interrupts");
    } else {
        line_add_string(out, STYLE(TONE_MUTED), "Ready");
    }
    bars_add_unlanded(out, &scene->draft);
    if (scene->jobs_running)
        line_format(out, STYLE(TONE_ACCENT), " · %zu job%s", scene->jobs_running, wording_plural(scene->jobs_running));
}

static void add_figures(struct line *out, const struct scene *scene, bool tokens)
{
    struct style muted = STYLE(TONE_MUTED);
    if (!scene->tokens)
        return;
    if (scene->context_used > 0 && scene->context_window > 0) {
        double percent = 100 * (double)scene->context_used / (double)scene->context_window;
        line_add_string(out, muted, " · ");
        line_format(out, percent >= (double)CROWDED_PERCENT ? STYLE(TONE_WARNING) : muted, "%.0f%% context", percent);
    } else if (scene->context_used > 0) {
        line_add_string(out, muted, " · ");
        wording_amount(out, muted, scene->context_used, " context");
    }
    if (tokens) {
        line_add_string(out, muted, " · ");
        wording_amount(out, muted, scene->tokens, " tokens");
    }
    if (scene->cost_unknown)
        line_add_string(out, muted, tokens ? " · cost unknown" : " · $?");
    else
        line_format(out, muted, " · $%.*f", scene->cost_usd < 0.1 ? 4 : 2, scene->cost_usd);
}

static void add_name(struct line *out, const char *name, size_t most)
{
    AUTO_LINE struct line part = {0};
    if (!*name || most < LEAST_NAME)
        return;
    line_format(&part, STYLE(TONE_MUTED), " · %s", name);
    line_clip(&part, most);
    line_extend(out, &part);
}

/* Where room is short the token count goes first, and then the two names are cut. */
static void add_settings(struct line *out, const struct scene *scene, size_t width)
{
    const cJSON *run = scene->run;
    line_format(out, STYLE(json_is(run, "mode", "auto") ? TONE_WARNING : TONE_ACCENT), "%s mode",
                json_text(run, "mode"));
    if (scene->direct)
        line_add_string(out, STYLE(TONE_WARNING), " · direct");
    AUTO_LINE struct line model = {0};
    AUTO_LINE struct line branch = {0};
    AUTO_LINE struct line figures = {0};
    add_name(&model, json_text(run, "model"), width);
    add_name(&branch, json_text(run, "branch"), width);
    add_figures(&figures, scene, true);
    if (out->cells + model.cells + branch.cells + figures.cells > width) {
        line_free(&figures);
        add_figures(&figures, scene, false);
    }
    size_t room = size_less(width, out->cells + figures.cells);
    size_t for_branch = room < 2 * (size_t)LEAST_NAME ? 0 : size_min(branch.cells, size_max(room / 3, LEAST_NAME));
    add_name(out, json_text(run, "model"), room - for_branch);
    add_name(out, json_text(run, "branch"), size_less(width, out->cells + figures.cells));
    line_extend(out, &figures);
    line_clip(out, width);
}

void bars_draw_status(const struct ui *ui, struct grid *grid, struct area area)
{
    AUTO_LINE struct line left = {0};
    AUTO_LINE struct line right = {0};
    area = area_inset(area, 1, 0);
    if (ui->hint)
        line_add_string(&left, STYLE(TONE_WARNING), ui->hint);
    else
        add_activity(&left, ui);
    add_settings(&right, &ui->scene, size_less(area.width, left.cells + 2));
    grid_put(grid, area, 0, &left);
    grid_put_right(grid, area, 0, &right);
}

/* The Diff pane: what the request in front would change, or else all that has landed in this run. */
#include "ui/panes/pane.h"

#include "ui/panes/review.h"
#include "ui/view/wording.h"

static struct changeset *proposed(const struct ui *ui)
{
    struct request *request = review_request(ui);
    return request && !changeset_is_empty(&request->changes) ? &request->changes : NULL;
}

static const struct lines *rows_of(struct ui *ui, size_t width)
{
    struct changeset *changes = proposed(ui);
    return changeset_rows(changes ? changes : &ui->scene.landed, width);
}

static struct scroll *scroll_of(struct ui *ui)
{
    return proposed(ui) ? &ui->review.diff : &ui->landed;
}

static void badge(const struct ui *ui, struct line *out)
{
    size_t count = ui->scene.landed.count;
    if (proposed(ui))
        line_add_string(out, STYLE(TONE_WARNING), count ? " proposed ·" : " proposed");
    if (count)
        line_format(out, STYLE(TONE_MUTED), " %zu file%s changed%s", count, wording_plural(count),
                    proposed(ui) ? " so far" : "");
}

static size_t height(struct ui *ui, size_t width)
{
    return size_max(rows_of(ui, width)->count, 1);
}

static void draw(struct ui *ui, struct grid *grid, struct area area)
{
    const struct lines *rows = rows_of(ui, area.width);
    if (rows->count) {
        scroll_draw_marked(scroll_of(ui), grid, area, rows);
        return;
    }
    AUTO_LINE struct line line = {0};
    line_add_string(&line, STYLE(TONE_MUTED), "No changes yet.");
    grid_put(grid, area, 0, &line);
}

static void scroll(struct ui *ui, int rows)
{
    scroll_by(scroll_of(ui), rows);
}

const struct pane diff_pane = {"Diff", badge, height, draw, scroll};

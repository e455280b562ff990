#include "ui/panes/plan.h"

static void add_step(struct line *row, const cJSON *step)
{
    bool done = json_is(step, "status", "completed");
    bool current = json_is(step, "status", "in_progress");
    line_add_string(row,
                    STYLE(done      ? TONE_GOOD
                          : current ? TONE_ACCENT
                                    : TONE_MUTED),
                    done      ? "  [x] "
                    : current ? "  [>] "
                              : "  [ ] ");
    line_add_string(row, STYLE(done ? TONE_MUTED : current ? TONE_TITLE : TONE_PLAIN), json_text(step, "text"));
}

void plan_draw(const struct scene *scene, struct grid *grid, struct area *area)
{
    AUTO_LINES struct lines rows = {0};
    size_t done = 0;
    size_t next = NOT_FOUND;
    const cJSON *step;
    cJSON_ArrayForEach(step, scene->story.plan) {
        if (json_is(step, "status", "completed"))
            done++;
        else if (next == NOT_FOUND || json_is(step, "status", "in_progress"))
            next = rows.count;
        add_step(lines_add(&rows), step);
    }
    /* A plan may have been given up, so between turns only its next step stays. */
    size_t height = size_min(scene->turn_running ? rows.count + 1 : 2, area->height / 3);
    if (!rows.count || !height)
        return;
    struct area list = area_take_bottom(area, height);
    AUTO_LINE struct line title = {0};
    line_add_string(&title, STYLE(TONE_BORDER), "─ ");
    line_add_string(&title, STYLE(TONE_TITLE), "The model's plan");
    line_format(&title, STYLE(TONE_MUTED), " · %zu of %zu done ", done, rows.count);
    line_fill(&title, STYLE(TONE_BORDER), "─", list.width);
    grid_put(grid, area_take_top(&list, 1), 0, &title);
    grid_put_rows(grid, list, &rows, size_min(size_less(next, list.height > 2), rows.count - list.height));
}

#include "ui/panes/pane.h"

#include "ui/view/wording.h"

const struct pane *const panes[PANE_COUNT] = {
    [PANE_CONVERSATION] = &conversation_pane,
    [PANE_APPROVALS] = &approvals_pane,
    [PANE_DIFF] = &diff_pane,
    [PANE_BOUNDARIES] = &boundaries_pane,
};

void scroll_by(struct scroll *scroll, int rows)
{
    scroll->first = rows < 0 ? size_less(scroll->first, (size_t)-rows) : scroll->first + (size_t)rows;
}

void scroll_draw(struct scroll *scroll, struct grid *grid, struct area area, const struct lines *rows)
{
    /* Rows counted at another width say nothing of these, so reading starts again. */
    if (scroll->width != area.width)
        *scroll = (struct scroll){.width = area.width, .all_seen = scroll->all_seen};
    scroll->first = size_min(scroll->first, size_less(rows->count, area.height));
    grid_put_rows(grid, area, rows, scroll->first);
    if (scroll->first <= scroll->seen)
        scroll->seen = size_max(scroll->seen, size_min(scroll->first + area.height, rows->count));
    scroll->all_seen |= scroll->seen >= rows->count;
}

void scroll_describe(struct line *out, struct style style, const struct scroll *scroll, size_t height, size_t count)
{
    size_t below = size_less(count, scroll->first + height);
    if (below)
        line_format(out, style, "↓ %zu more line%s (PgDn)  ", below, wording_plural(below));
    if (scroll->first)
        line_format(out, style, "↑ %zu above  ", scroll->first);
}

void scroll_draw_marked(struct scroll *scroll, struct grid *grid, struct area area, const struct lines *rows)
{
    struct area foot = area_take_bottom(&area, rows->count > area.height && area.height > 1);
    scroll_draw(scroll, grid, area, rows);
    AUTO_LINE struct line mark = {0};
    scroll_describe(&mark, STYLE(TONE_MUTED), scroll, area.height, rows->count);
    grid_put(grid, foot, 0, &mark);
}

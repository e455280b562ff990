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

void scroll_describe(struct line *out, struct style style, const struct scroll *scroll, size_t overflow, bool paged)
{
    size_t below = size_less(overflow, scroll->first);
    if (below)
        line_format(out, style, " ↓ %zu more line%s (%s) ", below, wording_plural(below), paged ? "PgDn" : "Tab here");
    if (scroll->first)
        line_format(out, style, " ↑ %zu above ", scroll->first);
}

struct area area_lower_edge(struct area area)
{
    return (struct area){area.left - 1, area.top + area.height, area.width + 2, 1};
}

/* The table that each pane fills in. Layout, tabs, focus and scrolling know panes only through it. */
#pragma once

#include "ui/panes/ui.h"

struct pane {
    const char *title;
    /* Appends what follows the title. May be NULL. */
    void (*badge)(const struct ui *ui, struct line *out);
    /* The rows that would show all of it. NULL if it takes whatever is left. */
    size_t (*height)(struct ui *ui, size_t width);
    void (*draw)(struct ui *ui, struct grid *grid, struct area area);
    /* Negative is up. The next draw brings the position within bounds. */
    void (*scroll)(struct ui *ui, int rows);
};

extern const struct pane conversation_pane;
extern const struct pane approvals_pane;
extern const struct pane diff_pane;
extern const struct pane boundaries_pane;
/* Indexed by enum pane_id. */
extern const struct pane *const panes[PANE_COUNT];

void scroll_by(struct scroll *scroll, int rows);
/* Draws the window, and counts its rows as seen if they join those seen before. */
void scroll_draw(struct scroll *scroll, struct grid *grid, struct area area, const struct lines *rows);
/* Appends how many of the `overflow` rows lie below and above the window, and the key that leads to them. */
void scroll_describe(struct line *out, struct style style, const struct scroll *scroll, size_t overflow, bool paged);
/* The row of the frame below a pane's area. */
struct area area_lower_edge(struct area area);

/* Only while a request waits. The rows that Approvals needs where its diff is short of room. */
size_t approvals_tight_height(struct ui *ui, size_t width);
/* How far the paging keys scroll the request before they move on to its diff. */
size_t approvals_overflow(const struct ui *ui);

/* Appends the one line of boundary status that a small screen keeps. */
void boundaries_summarise(struct line *out, const struct scene *scene);
/* The keys of the Boundaries pane, while it has the focus. False if the press is not one of them. */
bool boundaries_press(struct ui *ui, const struct press *press);

/* What surrounds the panes. Each draws on the area that the layout gives it. */
#pragma once

#include "ui/panes/ui.h"

/* The workspace and its branch; or with `tabs`, the panes' names. */
void bars_draw_header(struct ui *ui, struct grid *grid, struct area area, bool tabs);
void bars_draw_input(struct ui *ui, struct grid *grid, struct area area);
/* What is happening, or a hint; then mode, model and tokens. */
void bars_draw_status(const struct ui *ui, struct grid *grid, struct area area);

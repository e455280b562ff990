/* The row of buttons in the Approvals pane. */
#pragma once

#include "ui/panes/ui.h"

/* The answers to the request in front. One that would not count yet is drawn without colour. */
void buttons_draw(struct ui *ui, struct grid *grid, struct area row, const struct request *request);
/* The draft's commands, while no request waits. */
void buttons_draw_idle(struct ui *ui, struct grid *grid, struct area row);

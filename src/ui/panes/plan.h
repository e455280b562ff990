/* The model's unfinished plan, as a checklist at the foot of the Conversation pane. */
#pragma once

#include "ui/panes/grid.h"
#include "ui/view/scene.h"

/* Draws it, if there is one, on at most a third of `area`, and takes those rows away. */
void plan_draw(const struct scene *scene, struct grid *grid, struct area *area);

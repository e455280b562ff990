/* Choosing among the themes that the screen has read: at the start, and with /theme. */
#pragma once

#include "ui/panes/ui.h"

/* Makes that theme the ui's. "" is the default. A missing or invalid theme is ERROR_USAGE, and changes nothing. */
MUST_USE bool themes_use(struct ui *ui, const char *name, struct error *err);
/* /theme [NAME] */
void themes_command(struct ui *ui, const char *name);
/* The theme for the next frame: the one selected in the open list, or else the ui's. */
struct theme themes_shown(struct ui *ui);
/* A little of everything that a theme colours. Takes its rows from the bottom of `area`, if there is room. */
void themes_draw_sample(struct grid *grid, struct area *area);

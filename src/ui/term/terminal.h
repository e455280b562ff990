/* The terminal, through ncurses: it shows a grid, sending only what changed. Input is read elsewhere, as bytes. */
#pragma once

#include "ui/panes/grid.h"
#include "ui/panes/theme.h"

struct terminal;

/* Loads the locale and terminfo, so it comes before confinement. No terminal is ERROR_USAGE. */
MUST_USE bool terminal_open(struct terminal **terminal, struct error *err);
/* Leaves first. Takes NULL. */
void terminal_close(struct terminal *terminal);
/* Restores every mode, until the next terminal_show. */
void terminal_leave(struct terminal *terminal);
/* Whether the terminal reports the mouse, from the next terminal_show. */
void terminal_capture_mouse(struct terminal *terminal, bool on);
/* `how` is the config's `notify`. `literal` must be the program's own words. */
void terminal_notify(const char *how, const char *literal);
/* Blanks `grid` at the terminal's present size. */
void terminal_measure(struct grid *grid);
/* `afresh` assumes nothing of what the terminal shows now. */
void terminal_show(struct terminal *terminal, const struct grid *grid, const struct theme *theme, bool afresh);

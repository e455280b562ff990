/* The terminal for --plain. It needs no terminfo, and sends no sequence but the one that has pastes marked. */
#pragma once

#include "ui/panes/plain.h"

#include <termios.h>

/* A zeroed one is valid. */
struct teletype {
    struct plain plain;
    struct termios modes; /* as they were found */
    bool marks_pastes;
    bool entered;
};

/* Whether TERM names a terminal that cannot move its cursor. */
bool teletype_needed(void);
/* No terminal is ERROR_USAGE. */
MUST_USE bool teletype_open(struct teletype *teletype, struct error *err);
/* Prints what is new. */
void teletype_show(struct teletype *teletype, struct ui *ui);
/* Restores the modes, until the next teletype_show. */
void teletype_leave(struct teletype *teletype);
/* Prints the end of the story, and leaves. */
void teletype_finish(struct teletype *teletype, const struct ui *ui);

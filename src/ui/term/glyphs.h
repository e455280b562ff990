/* A cell as the wide characters that ncurses is given. It measures with wcwidth, which knows no clusters. */
#pragma once

#include "ui/panes/grid.h"

#include <wchar.h>

enum { GLYPHS_MAX = sizeof((struct cell *)NULL)->text + 2 };

/* False if the environment names a terminal or a character set without Unicode. A bare LANG=C is usually an
 * oversight, so it does not count. */
bool glyphs_unicode_wanted(void);
/* The ASCII for one of the screen's signs, or else a question mark. */
char glyphs_stand_in(uint32_t code, struct style style);
/* Terminated, and exactly as wide by wcwidth as the cell. A cluster that wcwidth measures otherwise shows as its first
 * character, and one that it does not know as a question mark. Without `unicode` the result is ASCII. */
void glyphs_of(wchar_t glyphs[GLYPHS_MAX], const struct cell *cell, bool unicode);

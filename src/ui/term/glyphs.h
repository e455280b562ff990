/* A cell as the wide characters that ncurses is given. It measures with wcwidth, which knows no clusters. */
#pragma once

#include "ui/panes/grid.h"

#include <wchar.h>

enum { GLYPHS_MAX = sizeof((struct cell *)NULL)->text + 2 };

/* Terminated, and exactly as wide by wcwidth as the cell. A cluster that wcwidth measures otherwise shows as its first
 * character, and one that it does not know as a question mark. Without `unicode` the result is ASCII. */
void glyphs_of(wchar_t glyphs[GLYPHS_MAX], const struct cell *cell, bool unicode);

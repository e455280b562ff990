/* What a sheet is made of, and how each piece looks. */
#pragma once

#include "ui/view/sheet.h"

/* Lists the pieces of the sheet's set, in a sheet that has none. */
void sheet_pieces_list(struct sheet *sheet);
/* Appends at least one row, unless it is a line that its partner draws. */
void sheet_pieces_render(struct lines *out, const struct sheet *sheet, const struct piece *piece);

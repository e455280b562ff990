/* The cursor of a draft's sheet: the file, hunk or ignored folder that the person's keys act on. It is always in the
 * window. */
#pragma once

#include "ui/view/sheet.h"

/* The first piece of what the cursor is on, or NULL if the sheet has no such thing. */
const struct piece *sheet_cursor(const struct sheet *sheet);
/* Whether the piece belongs to what the cursor is on. */
bool sheet_cursor_holds(const struct sheet *sheet, const struct piece *piece);
/* Puts it on what this piece belongs to. */
void sheet_cursor_set(struct sheet *sheet, size_t piece);
/* To the next or previous thing, once that is in the window; until then it scrolls by a row. */
void sheet_cursor_step(struct sheet *sheet, bool down);
/* To the next or previous hunk or file, which comes to the top. */
void sheet_cursor_jump(struct sheet *sheet, enum piece_kind kind, bool forward);
/* Brings it into the window, which has moved. */
void sheet_cursor_settle(struct sheet *sheet);

/* A draft in words: its amounts, its ignored output, and the boxes that say what is selected. */
#pragma once

#include "ui/view/selection.h"

/* The cells that a box takes, with the space after it. */
enum { BOX_CELLS = 4 };

/* Appends "3 files  +12 -4" for all of it, selected or not; or "git changes" or "ignored output" if it holds no more.
 */
void draft_rows_amount(struct line *out, struct style style, const struct shown_draft *draft, bool with_lines);
/* Appends "1 file and 2 hunks". */
void draft_rows_left_out(struct line *out, struct style style, const struct tally *tally);
/* Appends the unit's name, its size and the programs in it. */
void draft_rows_unit(struct line *out, const cJSON *unit);
/* Wraps the line behind a box. */
void draft_rows_add_boxed(struct lines *out, const struct line *line, enum choice choice, size_t width);
/* Appends the file's name, behind its box, and why it will not land if that is so. */
void draft_rows_add_file(struct lines *out, const struct changed_file *file, struct style style, size_t width);
/* Takes the colour out of the rows from `first` on, but for that of escapes. */
void draft_rows_fade(struct lines *rows, size_t first);

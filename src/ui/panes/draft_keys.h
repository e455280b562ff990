/* What the person does to the thing under the cursor of the draft's sheet, by key or by mouse. */
#pragma once

#include "ui/panes/ui.h"

/* Leaves it out or puts it back; picks ignored output. With `whole_file`, a hunk stands for its file. */
void draft_keys_toggle(struct ui *ui, const struct piece *piece, bool whole_file);
void draft_keys_edit(struct ui *ui, const struct piece *piece);
/* What `x` would do there, always in as many cells, so that the keys after it stay put. `piece` may be NULL in all
 * three. */
const char *draft_keys_meaning(const struct ui *ui, const struct piece *piece);

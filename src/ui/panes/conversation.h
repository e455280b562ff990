/* The Conversation pane's own commands, and what its search needs of it. */
#pragma once

#include "ui/panes/ui.h"

/* Begins a frame, whether or not the pane is in it: notes when commands started. */
void conversation_tick(struct ui *ui, int64_t now_ms);
/* The rows of the entry with this lasting number, as the pane shows them. Lent until the next call for that entry. */
const struct lines *conversation_rows(struct ui *ui, size_t entry);
/* Scrolls so that this row is a little below the top. */
void conversation_show(struct ui *ui, struct anchor anchor);
/* Takes Home, End and Ctrl-F where the input has no use for them, and the keys of an open search. */
bool conversation_press(struct ui *ui, const struct press *press);
void conversation_fold_all(struct ui *ui);
/* Folds or unfolds the lowest entry in sight that can be. */
void conversation_fold_last(struct ui *ui);

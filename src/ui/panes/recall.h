/* Earlier prompts, and other text that replaces the input. None of it was typed now, so none can answer a request. */
#pragma once

#include "core/base/strings.h"

struct ui;

/* Zero is valid. */
struct recall {
    struct strings prompts; /* oldest first */
    size_t back;            /* how far back the input is; 0 for the person's own */
    char *unsent;           /* their own, meanwhile */
};

void recall_free(struct recall *recall);
void recall_add(struct ui *ui, struct view prompt);
/* False if there is none in that direction. */
bool recall_step(struct ui *ui, bool newer);
/* Opens the list of them. */
void recall_search(struct ui *ui);
/* Makes one the input. Stepping down past the newest brings back what it replaced. */
void recall_choose(struct ui *ui, size_t back);
/* Asks the gate to open the input in the person's editor, and takes the result. */
void recall_edit(struct ui *ui);
void recall_edited(struct ui *ui, struct view text);

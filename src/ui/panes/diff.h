/* The Diff pane: the pending change, or what has landed in this turn or in the whole conversation. */
#pragma once

#include "ui/panes/keyboard.h"
#include "ui/view/sheet.h"

struct ui;

enum diff_scope { SCOPE_CONVERSATION, SCOPE_TURN, SCOPE_PENDING };

struct diff_view {
    enum diff_scope scope;              /* shown unless a pending change is */
    struct sheet sheets[SCOPE_PENDING]; /* that of a pending change belongs to its review */
    bool full;
    bool one_column;
};

void diff_view_free(struct diff_view *view);
/* The pane's own keys, which work while it has the focus and the input is empty. False for any other press. */
bool diff_view_press(struct ui *ui, const struct press *press);
void diff_view_add_help(cJSON *menu);
/* Whether the pane has the whole screen. */
bool diff_view_is_full(const struct ui *ui);
/* `/diff`: gives it the focus and the whole screen. */
void diff_view_open(struct ui *ui, const char *argument);
/* Whether there is nothing above the window. */
bool diff_view_at_top(struct ui *ui);
/* The lines of the pending change that have never been wholly on screen. */
size_t diff_view_unseen(struct ui *ui);

/* The Diff pane: the pending change, the draft, or what has landed in this turn or in the whole conversation. */
#pragma once

#include "ui/panes/keyboard.h"
#include "ui/view/sheet.h"

struct ui;

enum diff_scope { SCOPE_CONVERSATION, SCOPE_TURN, SCOPE_DRAFT, SCOPE_PENDING };

/* Where the draft's window goes when it is next used. */
enum diff_move { MOVE_NONE, MOVE_TO_LATEST, MOVE_TO_TOP };

struct diff_view {
    enum diff_scope scope;              /* of what has landed; shown unless a pending change or the draft is */
    struct sheet sheets[SCOPE_PENDING]; /* that of a pending change belongs to its review */
    bool draft_aside;                   /* the person has switched from the draft to what has landed */
    bool draft_chosen;                  /* or to a draft that holds only ignored output */
    enum diff_move move;
    size_t drawn;    /* the revision of the draft in the last frame, or 0 */
    int64_t edit_ms; /* when an `e` opens the editor, or 0 */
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
/* After an event. Unless the pane has the focus, the draft's window follows the model's work. */
void diff_view_follow(struct ui *ui, const cJSON *event);
/* After each frame: does what a key left to be done after a pause, or asks for the frame at which to do it. */
void diff_view_tick(struct ui *ui);
bool diff_view_shows_draft(const struct ui *ui);
/* Gives the pane the focus, with the draft in it. */
void diff_view_open_draft(struct ui *ui);
/* Shows the first thing that must be seen before the draft's request can be approved. */
void diff_view_show_required(struct ui *ui);
/* Whether there is nothing above the window. */
bool diff_view_at_top(struct ui *ui);
/* The lines of the pending change that have never been wholly on screen. */
size_t diff_view_unseen(struct ui *ui);

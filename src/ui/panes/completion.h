/* The popup that completes a `/` command or an `@` name at the caret. */
#pragma once

#include "core/base/strings.h"
#include "ui/panes/grid.h"
#include "ui/panes/keyboard.h"

struct slash;
struct ui;

enum { COMPLETION_MOST = 50 };

/* Zero is valid. */
struct completion {
    struct strings names; /* the workspace's files and folders, as the gate last listed them */
    bool dismissed;       /* until the next edit */
    char *word;           /* what the matches are for, with its sign; NULL if the caret is in no such word */
    struct candidate {
        const char *name;
        const struct slash *slash; /* NULL for a file */
        size_t score;
    } matches[COMPLETION_MOST];
    size_t count;
    size_t choice;
};

void completion_free(struct completion *completion);
/* One a line. */
void completion_take_names(struct ui *ui, struct view names);
/* False if the key is not the popup's. */
bool completion_press(struct ui *ui, const struct press *press);
/* Brings the matches up to date, and returns the rows that the popup wants; 0 if it is closed. */
size_t completion_height(struct ui *ui);
void completion_draw(struct ui *ui, struct grid *grid, struct area area);

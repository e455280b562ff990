/* --plain: the ui as text that only grows. It does no I/O and reads no clock. Lines go where the screen's input sends
 * them, so review.c alone decides whether an answer counts. Zero it, then set the paper's width. */
#pragma once

#include "ui/panes/paper.h"
#include "ui/panes/ui.h"

struct plain {
    struct paper paper;
    cJSON *menu;        /* the list that was printed, and waits for a number */
    struct field reply; /* that number */
    struct buf echoed;  /* the input line, as printed */
    char *settings;     /* as last printed */
    enum setup_step step;
    bool detached;
    bool awaiting; /* an op was sent, and nothing has been printed since */
};

void plain_free(struct plain *plain);
/* Prints what is new. What it prints counts as seen, so the caller must write all of `paper.out`. */
void plain_draw(struct plain *plain, struct ui *ui, int64_t now_ms);
void plain_press(struct plain *plain, struct ui *ui, const struct press *press, int64_t now_ms);

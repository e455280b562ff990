/* What can be clicked. Each frame starts the table afresh, so only what is on screen now can be hit. */
#pragma once

#include "ui/panes/grid.h"
#include "ui/panes/keyboard.h"

struct ui;

enum { CLICKABLES_MAX = 512 };

/* The click's time is `ui->now_ms`. */
typedef void click_function(struct ui *ui, size_t value);

struct clickables {
    struct clickable {
        struct area area;
        click_function *act;
        size_t value;
        click_function *release;
    } items[CLICKABLES_MAX];
    size_t count;
    struct clickable held; /* what the button went down on, if nothing has been pressed since */
};

/* Call it while drawing. A later area lies over an earlier one, and one with a NULL `act` only covers. */
void mouse_offer(struct ui *ui, struct area area, click_function *act, size_t value);
/* The same, and `release` is called if the very next press is the button coming up on the same thing. */
void mouse_offer_button(struct ui *ui, struct area area, click_function *act, click_function *release, size_t value);
/* A click_function for a pane or its tab: `pane` is an enum pane_id. */
void mouse_focus(struct ui *ui, size_t pane);
/* False if the press is not the mouse's. One that closely follows a paste does nothing, as it may be part of it. */
bool mouse_press(struct ui *ui, const struct press *press);

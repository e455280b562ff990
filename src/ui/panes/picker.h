/* A list to choose from, which covers the panes while it is open. It shows a menu (menu.h). Typing narrows the list,
 * and Enter sends the chosen item's op. */
#pragma once

#include "core/base/json.h"
#include "ui/panes/field.h"

struct ui;

/* A zeroed picker is closed. */
struct picker {
    cJSON *menu;
    size_t choice; /* among the items that match */
    struct field filter;
};

/* Takes `menu`. */
void picker_open(struct picker *picker, cJSON *menu);
void picker_close(struct picker *picker);
/* The selected item, or NULL. */
const cJSON *picker_chosen(struct picker *picker);
/* False if the key is for the filter. */
bool picker_press(struct ui *ui, const struct press *press);
void picker_draw(struct ui *ui, struct grid *grid, struct area area);

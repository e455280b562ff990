/* The first-run screen: a provider, a base URL, or the demo. */
#pragma once

#include "ui/panes/ui.h"

void setup_open(struct ui *ui);
void setup_draw(const struct ui *ui, struct grid *grid, struct area area);
/* The choices, numbered from 1. */
void setup_list(struct lines *rows, const struct ui *ui);
/* False if the key is for the field. */
bool setup_press(struct ui *ui, const struct press *press);
/* The field being filled in, or NULL. */
struct field *setup_field(struct ui *ui);

/* The list that `?` opens: every key, and every slash command. */
#pragma once

#include "ui/panes/ui.h"

void help_open(struct ui *ui);
/* One row of that list. */
void help_add(cJSON *menu, const char *label, const char *meaning);

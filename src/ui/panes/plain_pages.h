/* What --plain prints in place of the screen's panes and overlays. */
#pragma once

#include "ui/panes/paper.h"
#include "ui/panes/ui.h"

/* False if `line` names no page. */
bool plain_page(struct paper *paper, struct ui *ui, struct view line);
/* Numbers the items. False if none can be chosen. */
bool plain_list(struct paper *paper, const cJSON *menu);
/* The whole diff, then the whole request in front. */
void plain_request(struct paper *paper, struct ui *ui, bool answerable, int64_t now_ms);

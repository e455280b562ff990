/* The slash commands for drafts. None lands anything: each landing is a request, and dropping asks first. */
#pragma once

#include "ui/panes/ui.h"

/* `/land`: proposes what is selected. */
void draft_commands_land(struct ui *ui, const char *argument);
/* `/drop`: asks what to throw away. */
void draft_commands_drop(struct ui *ui, const char *argument);
/* `/resolve`: hands the conflicts to the model, with the person's advice if there is any. */
void draft_commands_resolve(struct ui *ui, const char *advice);
/* After an event: sends the prompt of `/resolve`, once the files hold their markers. */
void draft_commands_follow(struct ui *ui, const cJSON *event);
/* The menu for a `draft_list`. Choosing another conversation's draft resumes that conversation. */
NEVER_NULL cJSON *draft_commands_menu(const cJSON *message);

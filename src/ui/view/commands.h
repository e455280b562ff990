/* Tells a command as one entry, which grows from its start to its end. */
#pragma once

#include "ui/view/story.h"

void commands_tell_start(struct story *story, const struct occurrence *event);
void commands_tell_output(struct story *story, const struct occurrence *event);
void commands_tell_end(struct story *story, const struct occurrence *event);
/* Closes those of this run whose end will never come. */
void commands_abandon(struct story *story);

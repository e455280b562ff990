/* Turns events into a story's entries. It words what the person and the model say, and Holdfast's notes, itself. */
#pragma once

#include "ui/view/story.h"

void tell_event(struct story *story, const struct occurrence *event);
/* The events so far came from a run that is over: its commands have ended, and its numbers mean nothing now. */
void tell_run_over(struct story *story);

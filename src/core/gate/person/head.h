/* What is checked out in the workspace, for the screen to name. Nothing is decided by it. */
#pragma once

#include "core/gate/state.h"

/* Adds `head` to the events after which it may have changed, be it by a step or in another terminal. It reads git's
 * HEAD each time, so nothing has to watch that file. */
void head_describe(void *run, cJSON *event, struct view body);

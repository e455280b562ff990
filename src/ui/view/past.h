/* The events of a resumed conversation. They are told, and that is all: none makes the scene busy or can be answered.
 */
#pragma once

#include "ui/view/scene.h"

/* A NULL `event` is the end of an earlier run, which settles whatever that left open. */
void past_apply(struct scene *scene, const cJSON *event, struct view body);

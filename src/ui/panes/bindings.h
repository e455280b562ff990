/* Keys, bound to named commands. bindings.c also holds ui_press, which looks them up. */
#pragma once

#include "core/base/json.h"
#include "ui/text/line.h"

void bindings_add_help(cJSON *menu);
/* Appends a row of help for each key that a newcomer needs. */
void bindings_describe(struct lines *out);

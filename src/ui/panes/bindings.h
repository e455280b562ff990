/* Keys, bound to named commands. bindings.c also holds ui_press, which looks them up. */
#pragma once

#include "ui/text/line.h"

/* Appends a row of help for each key that a newcomer needs. */
void bindings_describe(struct lines *out);

/* The few terminal sequences that command output may use: those that only choose how its text looks. */
#pragma once

#include "core/base/view.h"
#include "ui/text/style.h"

/* If `text` starts with such a sequence, applies it to `style` and returns its length; otherwise returns 0.
 * Backgrounds, blinking and concealing are read and ignored. */
size_t sgr_apply(struct style *style, struct view text);

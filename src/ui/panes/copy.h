/* Copying the source of the last answer. The text leaves as a `copy` op, which the screen's loop keeps from the gate
 * and hands to the terminal. */
#pragma once

#include "ui/panes/ui.h"

/* The command /copy: copies at once, or offers a list if the answer has code blocks. */
void copy_answer(struct ui *ui, const char *argument);
/* Appends the OSC 52 sequence for a `copy` op, and says so in the hint. Hidden characters are copied as the escapes
 * that the screen shows, so that what is pasted is what was read. */
void copy_encode(struct ui *ui, struct buf *out, const cJSON *op);

/* The conversation as plain text of a bounded size, for a model to summarise or to stand in for a summary. */
#pragma once

#include "tools/agent/history.h"

/* Appends `text`, or about `most` bytes from its two ends. */
void recap_clip(struct buf *out, struct view text, size_t most);
/* Appends about `most` bytes of the window: its first message, and as many of its last steps as fit. A step is an
 * answer with its results, and is kept or left out whole. Long texts lose their middles, and reasoning is left out. */
void recap_write(struct buf *out, const struct history *history, size_t most);

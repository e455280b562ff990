/* The model is shown every line end as LF. These functions give a file's own ends back to what it writes. */
#pragma once

#include "core/base/buf.h"

/* Appends `text` with each CRLF as LF. */
void line_ends_normalise(struct buf *out, struct view text);
/* The end of the line in which `offset` lies, or of the one before it if that has none; LF in a file without any. */
struct view line_ends_near(struct view content, size_t offset);
/* Appends `new_text`, which is normalised, in place of `old_text`, which is as saved. Lines that stay keep their ends,
 * and the others take a neighbour's: `line_end` where there is none. Fails if the ends are mixed and the texts differ
 * over thousands of lines, since finding the lines that stay would take too long. */
MUST_USE bool line_ends_splice(struct buf *out, struct view old_text, struct view new_text, struct view line_end,
                               struct error *err);

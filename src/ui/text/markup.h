/* Which signs in an answer are Markdown. Models write paths, globs and code outside backticks, and CommonMark would eat
 * parts of `__init__.py`, `a*b*c` or `f[i](x)`. So md4c is shown only the signs that are plainly markup: each other one
 * is swapped for a control byte before parsing, and back afterwards. In doubt, a sign is text. */
#pragma once

#include "core/base/buf.h"

/* Whether the byte is one of those control bytes, and so must not be in the source. */
bool markup_is_placeholder(uint32_t code);
/* Appends one section of Markdown, with its signs that are text swapped. */
void markup_protect(struct buf *out, struct view source);
/* Appends a piece of that with them swapped back. */
void markup_restore(struct buf *out, struct view text);
/* Whether the line is the one below a table's header. */
bool markup_is_table_rule(struct view line);

/* The md4c callbacks that turn Markdown blocks into rows. Private to markdown.c. */
#pragma once

#include "ui/text/highlight.h"

/* Appends the rows of `source`, which is UTF-8 without NUL, after a margin of `indent`. If it starts with a numbered
 * list, that counts from `number` unless this is 0. False if md4c gave up. */
MUST_USE bool blocks_render(struct lines *out, struct view source, size_t width, size_t indent, unsigned number);
/* Appends the rows of one line of a code block. */
void blocks_render_code(struct lines *out, struct highlighter *highlighter, struct view text, size_t width,
                        size_t indent);

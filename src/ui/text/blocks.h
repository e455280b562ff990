/* The md4c callbacks that turn Markdown blocks into rows. Private to markdown.c. */
#pragma once

#include "ui/text/highlight.h"

/* Appends the rows of `source`, which is UTF-8 without NUL or a placeholder of markup.h, after a margin of `indent`.
 * False if md4c gave up. */
MUST_USE bool blocks_render(struct lines *out, struct view source, size_t width, size_t indent);
/* Whether the words after a fence say more than a language's name, as a file's path does. They are then shown. */
bool blocks_is_caption(struct view words);
void blocks_render_caption(struct lines *out, struct view words, size_t width, size_t indent);
/* Appends the rows of one line of a code block. */
void blocks_render_code(struct lines *out, struct highlighter *highlighter, struct view text, size_t width,
                        size_t indent);

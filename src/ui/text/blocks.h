/* The md4c callbacks that turn Markdown blocks into rows. Private to markdown.c. */
#pragma once

#include "ui/text/line.h"

/* Appends the rows of `source`, which is UTF-8 without NUL. False if md4c gave up. */
MUST_USE bool blocks_render(struct lines *out, struct view source, size_t width);

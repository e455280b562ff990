/* Makes dangerous characters visible, for text that a person or a model will read. */
#pragma once

#include "core/base/utf8.h"

/* The blocks that emoji come from. */
bool utf8_is_pictograph(uint32_t code);

enum escape_mode {
    ESCAPE_TEXT,  /* newlines and tabs stay */
    ESCAPE_LINE,  /* for a name or a one-line message: they are escaped too */
    ESCAPE_EXACT, /* for a command or code: so is every joiner and selector, and whatever passes for a space */
};

/* Appends `text` so that it cannot act on a terminal or hide anything: ESC becomes \x1b, U+202E becomes \u{202e}, a
 * bad byte \xff. A joiner or variation selector stays only within an emoji, or in a script that spells with it. */
void utf8_escape(struct buf *out, struct view text, enum escape_mode mode);

/* UTF-8: decoding, repair, safe cuts, and making dangerous characters visible. */
#pragma once

#include "core/base/buf.h"

#define UTF8_INVALID UINT32_MAX

/* Decodes the character that starts `text`, which is not empty, and returns its length. A bad byte has length 1 and
 * gives UTF8_INVALID. */
size_t utf8_decode(struct view text, uint32_t *code);
void utf8_append(struct buf *out, uint32_t code);
bool utf8_valid(struct view text);
/* Appends `text` with each bad byte and each NUL replaced by U+FFFD. */
void utf8_repair(struct buf *out, struct view text);
/* The largest offset up to `offset` that does not split a character. */
size_t utf8_floor(struct view text, size_t offset);
/* The length of `text` without a last character whose remaining bytes have not arrived. */
size_t utf8_complete(struct view text);

/* Controls (tab and newline too), bidirectional marks, invisible characters, joiners and tags. */
bool utf8_is_hidden(uint32_t code);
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

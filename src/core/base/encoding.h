/* Text as people save it, and bytes as text. */
#pragma once

#include "core/base/buf.h"

/* True for UTF-16 with a byte order mark, or without one when it starts with two ASCII characters. */
bool encoding_is_utf16(struct view bytes);
/* Appends a settings file as UTF-8: drops a byte order mark and converts UTF-16. Anything else that is not UTF-8 is an
 * error that names the line and the fix. Line ends stay. */
MUST_USE bool encoding_to_utf8(struct buf *out, struct view bytes, struct error *err);

void encoding_hex(struct buf *out, struct view bytes);
/* The value of a hexadecimal digit, or -1. */
int encoding_hex_digit(char digit);
void encoding_base64(struct buf *out, struct view bytes);
/* Takes both alphabets, with or without padding. */
MUST_USE bool encoding_from_base64(struct buf *out, struct view text);

/* Text as people save it, and bytes as text. */
#pragma once

#include "core/base/buf.h"

/* True if it starts with UTF-16's byte order mark. */
bool encoding_is_utf16(struct view bytes);
/* Appends UTF-8, or UTF-16 with its byte order mark, as UTF-8 without a mark. Anything else is an error that names the
 * cause and the fix. Line ends stay. */
MUST_USE bool encoding_to_utf8(struct buf *out, struct view bytes, struct error *err);
/* The same for a config or a policy, which may also be UTF-16 without a mark. They start with an ASCII character and
 * hold no NUL, so a zero among the first two bytes gives the byte order. */
MUST_USE bool encoding_settings_to_utf8(struct buf *out, struct view bytes, struct error *err);

void encoding_hex(struct buf *out, struct view bytes);
/* The value of a hexadecimal digit, or -1. */
int encoding_hex_digit(char digit);
void encoding_base64(struct buf *out, struct view bytes);
/* Takes both alphabets, with or without padding. */
MUST_USE bool encoding_from_base64(struct buf *out, struct view text);

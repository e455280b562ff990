/* UTF-8: decoding, repair, safe cuts, and which characters are invisible. */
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

struct code_range {
    uint32_t first, last;
};

/* `ranges` are in rising order. */
bool utf8_in_ranges(uint32_t code, const struct code_range *ranges, size_t count);
/* Controls (tab and newline too), bidirectional marks, invisible characters, joiners and tags. */
bool utf8_is_hidden(uint32_t code);

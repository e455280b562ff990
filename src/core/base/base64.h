/* Bytes as Base64, by mbedTLS. */
#pragma once

#include "core/base/buf.h"

void base64_encode(struct buf *out, struct view bytes);
/* Takes both alphabets, with or without padding. */
MUST_USE bool base64_decode(struct buf *out, struct view text);

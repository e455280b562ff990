/* Reads what base64.h writes. */
#pragma once

#include "core/base/buf.h"

/* Takes both alphabets, with or without padding. */
MUST_USE bool base64_decode(struct buf *out, struct view text);

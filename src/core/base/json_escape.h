/* Backslash escapes in JSON strings, shared by the validator and the decoder. */
#pragma once

#include "core/base/view.h"

/* Decodes the escape that starts `text` and returns its length, or 0 if it is malformed. A surrogate pair is one
 * escape; a lone surrogate gives UTF8_INVALID. */
size_t json_escape_decode(struct view text, uint32_t *code);

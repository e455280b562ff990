/* Signs a line of JSON, as seals and ledger lines are signed. The line is one object that ends `,"key":"…","sig":"…"}`.
 * The signature covers the line's own bytes before `,"sig":`, so checking it needs no canonical form. */
#pragma once

#include "core/decide/audit/signing.h"

/* `line` holds a compact JSON object with at least one member. Adds `key` and `sig` to it. */
void signed_line_finish(struct buf *line, const struct signer *signer);
/* Appends what follows the signed bytes. */
void signed_line_write_ending(struct buf *out, struct view signature);

/* The form that seals and ledger lines share: one JSON object that ends `,"key":"…","sig":"…"}`. The signature covers
 * the line's own bytes before `,"sig":`, so checking it needs no canonical form. */
#pragma once

#include "core/decide/audit/signing.h"

/* `line` holds a compact JSON object with at least one member. Adds the last two. */
void signed_line_finish(struct buf *line, const struct signer *signer);
/* `line` is validated JSON. If `*key` is set, it must be the signer; if not, it becomes the key that the line names.
 * A failure is ERROR_CHECK. */
MUST_USE bool signed_line_check(struct view line, struct public_key *key, struct error *err);

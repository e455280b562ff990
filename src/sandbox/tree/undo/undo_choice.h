/* Which records of the undo log an undo, a redo or a rewind takes back. No I/O. */
#pragma once

#include "sandbox/tree/undo/undo_log.h"

/* Whether a `restore` order may be about the draft of another conversation. */
bool undo_reaches_all_drafts(const cJSON *order);
/* `log` has been split, and has the drafts' records. Fills the `kind`, `reverts`, `label` and `in_conversation` of
 * `record` from a `restore` order. Only a rewind may end up with nothing to revert. `*direct` is set if a direct
 * command changed files in those steps. */
MUST_USE bool undo_choose(struct undo_record *record, bool *direct, const cJSON *order, const struct undo_log *log,
                          struct error *err);

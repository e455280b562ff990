/* Divides the record of a draft's landing among the steps whose work it is, so that they can be undone one by one after
 * the draft has gone. */
#pragma once

#include "sandbox/tree/undo/undo.h"

/* Under the lock of the tree's draft, before it lands. Fills the record's `parts`, and each entry's `part` and
 * `versions`. The versions between steps are copied to the store as far as `*room` goes, and `copied` counts them. */
void undo_parts_add(struct undo_record *record, struct undo_sizes *copied, uint64_t *room, struct tree *tree,
                    const struct undo_store *store, const struct changes *changes);

/* Lands part of a file: its base, with the hunks that the person has not left out. */
#pragma once

#include "sandbox/tree/draft/drafting.h"

/* If `hunks`, from the op `land`, has an entry for this path, gives the change that content in place of its source.
 * ERROR_STALE if the entry is about other content. */
MUST_USE bool hunks_leave_out(struct change *change, struct tree *tree, const struct draft_path *path,
                              const cJSON *hunks, struct error *err);

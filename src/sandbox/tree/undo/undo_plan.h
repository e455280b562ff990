/* Works out the changes that take recorded landings back, given what the workspace holds now. It changes nothing. */
#pragma once

#include "sandbox/tree/undo/undo.h"

struct undo_plan {
    struct changes changes; /* may be empty */
    struct strings remarks; /* sentences about what is merged or left as it is */
};

/* Takes back the records of `log` that `restoration` reverts, newest first. A later edit that cannot be kept is
 * ERROR_STALE, and names the files. */
MUST_USE bool undo_plan_make(struct undo_plan *plan, struct tree *tree, const struct undo_store *store,
                             const struct undo_log *log, const struct undo_step *step,
                             const struct undo_record *restoration, struct error *err);

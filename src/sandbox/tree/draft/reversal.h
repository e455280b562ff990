/* Takes revisions of a draft back, as one new revision. Each path gets the entry that it had before them, with the base
 * of that time, so the next catch-up merges the person's edits again. What has landed whole or been dropped since is
 * left alone. Taking back an undo is a redo. */
#pragma once

#include "sandbox/tree/draft/drafting.h"
#include "sandbox/tree/draft/history.h"

struct reversal_order {
    /* Of the new revision: `kind` is "undo" or "redo", and `reverts` has the serials that it takes back. */
    const cJSON *facts;
    struct changes *changes; /* unless NULL, it gets how the view changes; output is one change for each unit */
    struct strings *remarks; /* unless NULL, it gets sentences about what stays */
    bool *git;               /* unless NULL, it is set if git's state goes back */
};

/* Both need the draft's lock. A later step's change to the same source is ERROR_STALE. The first changes nothing. */
MUST_USE bool reversal_foresee(struct tree *tree, const struct reversal_order *order, struct error *err);
MUST_USE bool reversal_commit(struct tree *tree, const struct reversal_order *order, struct error *err);

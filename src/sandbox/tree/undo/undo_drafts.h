/* The steps that lie in drafts, as undo sees them. A draft's own log is their only record, so they are read from there
 * and put among the records of the undo log. */
#pragma once

#include "sandbox/tree/undo/undo.h"

/* The part of an undo or a redo that changes drafts. Zero is valid. */
struct undo_drafts {
    cJSON *parts; /* for each draft: `id`, its `serial` at the time, and the `facts` of the new revision */
    struct undo_limits limits;
    bool git; /* a draft's git state changes too */
};

void undo_drafts_free(struct undo_drafts *drafts);
/* Adds a record for each step, undo and redo in the tree's draft, or with `all` in every draft of the workspace. Only
 * an undo and a redo have entries, with names and kinds alone. */
MUST_USE bool undo_drafts_add_records(struct undo_log *log, struct tree *tree, bool all, struct error *err);
/* Takes the drafts' records out of what `restoration` reverts, and appends what taking those back will change. */
MUST_USE bool undo_drafts_plan(struct undo_drafts *drafts, struct changes *changes, struct tree *tree,
                               const struct undo_log *log, const struct undo_step *step,
                               struct undo_record *restoration, struct error *err);
/* ERROR_STALE if one of the drafts has changed or come into use since. */
MUST_USE bool undo_drafts_check(const struct undo_drafts *drafts, struct tree *tree, struct error *err);
/* Once the real tree's part, if there is one, has landed. `remarks` gets sentences about what stays. */
MUST_USE bool undo_drafts_commit(const struct undo_drafts *drafts, struct tree *tree, struct strings *remarks,
                                 struct error *err);

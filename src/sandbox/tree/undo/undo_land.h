/* Writes the undo log as changes land. */
#pragma once

#include "sandbox/tree/undo/undo_forecast.h"

struct undo_landing {
    const struct changes *changes;
    const struct undo_forecast *forecast;
    struct undo_step *step;
    bool by_tool;
    bool of_draft;                         /* the tree's draft lands, and is locked */
    const struct undo_record *restoration; /* of an undo or a redo, without entries; else NULL */
    struct strings *remarks;               /* as in struct landing_setup */
};

/* Undo takes back no mere touch, so a landing of nothing else has no record. */
bool undo_land_has_record(const struct undo_landing *landing);
/* Records what is about to change, so that a landing which survives a crash can be undone too, and then lands it. If
 * the record cannot be written, nothing lands. After a success the record is unsettled. */
MUST_USE bool undo_land(struct tree *tree, const struct undo_store *store, const struct undo_landing *landing,
                        struct error *err);
/* Records the outcome, and keeps the store within its limits. */
MUST_USE bool undo_land_settle(const struct undo_store *store, const struct undo_landing *landing, bool landed,
                               struct error *err);
/* Records a step's event that changes no file through a landing. `what` has no entries. */
MUST_USE bool undo_record_fileless(const struct undo_store *store, const struct undo_step *step,
                                   const struct undo_record *what, struct error *err);

/* Writes the undo log as changes land. */
#pragma once

#include "core/gate/undo/undo_forecast.h"

struct undo_landing {
    const struct changes *changes;
    const struct undo_forecast *forecast;
    int64_t step;
    bool by_tool;
    const struct undo_record *restoration; /* of an undo or a redo, without entries; else NULL */
    struct strings *remarks;               /* as in struct landing_setup */
};

/* The workspace's `land`, between a record of what is about to change and one of the outcome, so that a landing which
 * survives a crash can be undone too. If the first cannot be written, nothing lands. */
MUST_USE bool undo_land(struct run *run, const struct undo_store *store, const struct undo_landing *landing,
                        struct error *err);
/* Records a step's event that changes no file through a landing. `what` has no entries. */
MUST_USE bool undo_record_fileless(struct run *run, const struct undo_store *store, const struct undo_record *what,
                                   struct error *err);
/* Notes that a direct command made changes in this step, of which no copy exists. */
void undo_note_direct(struct run *run, int64_t step, const struct changes *changes);

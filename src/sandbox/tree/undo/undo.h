/* Whose work a change is. A step is a turn, a command of the person's, or an undo. The gate keeps the steps, and each
 * order names its own. undo_land.h records what they change, and undo_restore.h takes that back. */
#pragma once

#include "core/os/clock.h"
#include "sandbox/tree/state.h"
#include "sandbox/tree/undo/undo_store.h"

/* The largest file whose later edits are merged. */
#define UNDO_MAX_MERGED MIB(4)

/* What an order says of its step. The strings are lent by the order. */
struct undo_step {
    const char *run;
    int64_t number; /* 0 if the order belongs to no step */
    int64_t action; /* the gate's action, which names the record */
    const char *label;
    int64_t began_ms;
    struct undo_sizes copied; /* by the step's landings so far */
    struct undo_limits limits;
};

struct undo_step undo_step_read(const cJSON *order);
/* Adds what the gate keeps for the step's next order. `undoable` says that it has added work to the undo log. */
void undo_step_write(cJSON *report, const struct undo_step *step, bool undoable);
/* The id of the record that the order makes. The caller frees it. */
NEVER_NULL char *undo_record_id(const struct undo_step *step);

/* The place of a recorded name. No link is followed: the name was resolved when it was recorded. */
struct place undo_place(const struct tree *tree, const char *name);
/* What stands there; nothing, if a link has taken a parent's place. */
MUST_USE bool undo_examine(struct tree *tree, struct node *node, const struct place *place, struct error *err);

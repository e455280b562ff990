/* Whose work a change is. A step is a turn, a command of the person's, or an undo, and undo takes back whole steps.
 * Steps can overlap, so each action carries its own. The gate keeps them, so that they outlast a tree worker. */
#pragma once

#include "core/gate/run.h"

/* A draft's steps. */
struct undo {
    cJSON **steps; /* as orders carry them; the first has the number 1 */
    size_t step_count;
    bool restoring; /* an undo or a redo is under way */
};

NEVER_NULL struct undo *undo_steps_of(const struct run *run);
void undo_steps_free(struct run *run);
/* Returns the number of a new step, which `text` names. */
int64_t undo_start_step(struct run *run, const char *text);
/* Lends an object with `number`, `label` and `began`, and once it has landed something, `copied` and `undoable`. */
NEVER_NULL cJSON *undo_steps_find(const struct run *run, int64_t number);
/* False while work is under way that an undo or a rewind would disturb. */
MUST_USE bool undo_check_idle(const struct run *run, struct error *err);

/* Keeps the list of undo steps. A step is a turn, a command that the person typed, or an undo, and undo takes back
 * whole steps. Steps can overlap in time, so each action names its own. The gate keeps the list so that it survives the
 * death of a tree worker. */
#pragma once

#include "core/gate/run.h"

/* Returns the number of a new step, which `text` names. */
int64_t undo_start_step(struct run *run, const char *text);
/* Lends an object with `number`, `label` and `began_ms`. Once it has landed something it has `copied` and `undoable`,
 * and a turn of an earlier run has `began` and perhaps `changed`. Only the tree worker interprets those. */
NEVER_NULL cJSON *undo_steps_find(const struct run *run, int64_t number);
/* False while work is under way that an undo or a rewind would disturb. */
MUST_USE bool undo_check_idle(const struct run *run, struct error *err);

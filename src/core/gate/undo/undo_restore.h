/* The person's undo and redo: one landing, judged and audited like any other. The outcome is a notice or an error; for
 * `holdfast undo` it ends the run. */
#pragma once

#include "core/gate/state.h"

/* The ops `undo`, whose `argument` is a number of steps, and `redo`. On the screen they reach only the steps of the
 * conversation, unless `argument` begins with "any". */
void undo_serve(struct run *run, const cJSON *op);
void undo_serve_redo(struct run *run, const cJSON *op);
/* Undoes this conversation's steps from `step` on. Unless that fails, `then` follows, if it is not NULL. */
void undo_since(struct run *run, int64_t step, void (*then)(struct run *run, int64_t step));
/* False while work is under way that an undo or a rewind would pull the ground from. */
MUST_USE bool undo_check_idle(const struct run *run, struct error *err);

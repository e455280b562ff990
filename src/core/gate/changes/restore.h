/* Serves the person's undo, redo and rewind. The tree worker plans each as one landing, which is judged and recorded
 * like any other. No turn starts meanwhile. The outcome is a notice or an error, and for `holdfast undo` it ends the
 * run. */
#pragma once

#include "core/gate/run.h"

/* The ops `undo`, whose `argument` is a number of steps, and `redo`. On the screen they reach only the steps of the
 * conversation, unless `argument` begins with "any". */
void undo_serve(struct run *run, const cJSON *op);
/* The op `rewind`. Without a `turn` it sends a `turn_list`. */
void rewind_serve(struct run *run, const cJSON *op);

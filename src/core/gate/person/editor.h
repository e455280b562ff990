/* Has holdfast-editor open the prompt that is being written in the person's editor, while the ui has released the
 * terminal. */
#pragma once

#include "core/gate/run.h"

/* Whether the editor has the terminal. This stays true for a moment after it ends, because the signal of the key that
 * ended it may be handled later. */
bool editor_has_terminal(const struct run *run);
/* The op `edit`. Every one is answered with `edited`. */
void editor_serve(struct run *run, const cJSON *op);
/* Ends an editor that is still open, and waits until the terminal has been restored. */
void editor_close(struct run *run);

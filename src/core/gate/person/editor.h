/* Has holdfast-editor run the person's editor on their draft, on the terminal that the ui has let go of. */
#pragma once

#include "core/gate/run.h"

/* Also for a moment after its end: the signal of the key that ended it may be handled later. */
bool editor_has_terminal(const struct run *run);
/* The op `edit`. Every one is answered with `edited`. */
void editor_serve(struct run *run, const cJSON *op);
/* Ends an editor that is still open, and waits until the terminal has been restored. */
void editor_close(struct run *run);

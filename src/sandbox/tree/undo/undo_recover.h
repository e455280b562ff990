/* The `recover` order: finishes the landings whose process died, at a start or after the last worker's death. */
#pragma once

#include "sandbox/tree/state.h"

/* With a permit, the order is that of a landing whose worker died. It reports `landed` if that landing happened, and
 * either way fails with the error that the person is to see. */
void undo_recover_serve(void *context, struct task *task, struct message *order);

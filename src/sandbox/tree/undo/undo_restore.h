/* The `restore` order: plans the person's undo, redo or rewind, and proposes it as one set of changes. */
#pragma once

#include "sandbox/tree/state.h"

void undo_restore_serve(void *context, struct task *task, struct message *order);

/* The `land` order: the one way into the workspace. It lands a proposal whole or not at all, and holds the undo store
 * until the gate has recorded the files. So if either process dies first, the next one finds the landing unsettled. */
#pragma once

#include "sandbox/tree/state.h"

void landing_serve(void *context, struct task *task, struct message *order);

/* Explains a failed command's complaints about files that the sandbox withholds. The kernel does not report those
 * refusals, so this reads the output: it is advice, nothing is decided by it, and its records say `inferred`. */
#pragma once

#include "sandbox/tree/state.h"

/* Reads the output in a `review_exit` order. Adds to `reply` a `note` for the model of what was blocked and the
 * smallest grant, and the `obstacles` for the gate to record. The note never depends on whether a path outside the
 * workspace exists. */
void obstacles_explain(cJSON *reply, struct tree *tree, const struct message *order);

/* Explains a failed command's complaints about files that the sandbox withholds. The kernel does not report those
 * refusals, so this reads the output: it is advice, nothing is decided by it, and its records say `inferred`. */
#pragma once

#include "core/base/excerpt.h"
#include "core/gate/state.h"

/* Appends to the model's `note` what was blocked and the smallest grant, tells the person the same, and records a
 * `refusal`. The note never depends on whether a path outside the workspace exists. */
void obstacles_explain(struct buf *note, const struct action *command, const struct excerpt *output, bool of_job);

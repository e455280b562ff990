/* Explains a failed command's complaints about files that the sandbox withholds. The kernel does not report those
 * refusals, so this reads the output: it is advice, and nothing is decided by it. */
#pragma once

#include "core/base/excerpt.h"
#include "core/gate/state.h"

/* Appends to the model's `note` what was blocked and the smallest grant, and tells the person the same. The note never
 * depends on whether a path outside the workspace exists. */
void obstacles_explain(struct buf *note, struct gate *gate, const struct excerpt *output, bool of_job);

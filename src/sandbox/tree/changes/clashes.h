/* Where a command's changes meet what other programs did, or are doing, to the same files. */
#pragma once

#include "sandbox/tree/state.h"

/* Drops each change to an ignored file that another program has open for writing or has changed meanwhile, with those
 * that go with it, and says so to the person and the model. Any other such file is a conflict. */
MUST_USE bool clashes_resolve(struct tree *tree, struct task *task, struct changes *changes, struct error *err);

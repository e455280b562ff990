/* Where a command's changes meet what other programs did, or are doing, to the same files. */
#pragma once

#include "core/gate/state.h"

/* Drops each change to an ignored file that another program has open for writing, with those that go with it, and says
 * so to the person and in `words`. Any other such file, and any path that was also changed outside, is a conflict. */
MUST_USE bool clashes_resolve(const struct action *command, struct changes *changes, struct buf *words,
                              struct error *err);

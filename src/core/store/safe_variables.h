/* Keeps what a sandbox can write out of the programs that the gate starts later in a run.
 *
 * A variable that names code to load keeps only the entries that are absolute, exist, and lie out of a sandbox's reach.
 * Each is replaced by its real path, so that no link on the way matters any more. Certificate authorities within reach
 * are copied as they are now, and a further variable names the copy. */
#pragma once

#include "core/base/strings.h"

/* Appends two fields for each variable that must change: its name, and its value, which is empty to unset it. `given`
 * has a field NAME=value for each variable of a net worker, since this process does not get the loader's. `reach` has
 * the real paths of the folders that a sandbox can write. Copies are made in `scratch`. */
MUST_USE bool safe_variables_choose(struct buf *changes, struct view given, const struct strings *reach,
                                    const char *scratch, struct error *err);

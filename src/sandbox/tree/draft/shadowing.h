/* Where a draft's output covers files of the person's. Output keeps no base, so it cannot be merged. */
#pragma once

#include "sandbox/tree/draft/drafting.h"

/* Adds what lets go of each file in `unit` that is a mere copy of one which the person has since changed or removed.
 * It also makes a database's companions follow it: the person's show only beside the person's file. Returns whether
 * anything else in it, but for caches, covers a file that they have changed. */
bool shadowing_follow(struct revision *revision, const struct manifest *manifest, const struct draft_path *unit);

/* While a draft's git state is held, its files follow the person's commits and its HEAD does not. Git then takes those
 * commits for uncommitted edits, which `git rebase --abort` or `git checkout` wipes. So when the hold ends, each file
 * that they changed gets the base that it had before them, and the next catch-up merges them in again. */
#pragma once

#include "sandbox/tree/repository/generation.h"

struct tree;

/* Copies the entries of `generation` that are held into `behind`, which is made anew in `folder`. */
MUST_USE bool missing_note(struct generation *behind, const char *folder, const struct generation *generation,
                           struct error *err);
/* Under the draft's lock, once `now` is its generation. */
void missing_restore(struct tree *tree, const struct generation *behind, const struct generation *now);

/* Pauses a draft when the person switches to a branch on which its files differ. A merge with that branch would drop
 * what it has already, and switching back would lose that.
 *
 * Git writes the files first and moves HEAD last, so a catch-up in between takes a switch for edits. Once HEAD has
 * moved, what the draft has merged of that switch is taken back. */
#pragma once

#include "sandbox/tree/draft/merging.h"

/* Under the lock, with what a catch-up would merge, and whether it found `conflicts`. Commits that, or else sets the
 * draft's `paused`. With `follows` the person has asked for work on the branch that they are on now. */
MUST_USE bool pausing_decide(struct merging *merging, bool conflicts, bool follows, struct error *err);

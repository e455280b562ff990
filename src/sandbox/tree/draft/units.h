/* A draft's output. Each outermost ignored file or folder is one unit, whose files are neither read nor listed until
 * it is to land. */
#pragma once

#include "sandbox/tree/draft/drafting.h"

/* Lends the unit's entry for a `draft` event: its size, its programs, and whether the person has changed it too. */
NEVER_NULL const cJSON *units_summarise(struct tree *tree, struct draft_path *unit);
/* Whether nothing is left of it. */
bool units_is_gone(const struct tree *tree, const struct draft_path *unit);
/* Appends a change for each of its files, but for those that are held as source. One that the person has changed since
 * the draft first did has its `clash` set. */
MUST_USE bool units_expand(struct changes *changes, struct tree *tree, const struct draft_path *unit,
                           struct error *err);
/* Whether it is a database of the draft's or the person's, or is named as the companion of one. */
bool units_is_of_database(const struct manifest *manifest, const char *name);
/* Adds what takes `name` out of the draft, if that lies within a unit and holds no source. A database takes its
 * companions along. */
void units_drop_within(struct revision *revision, const struct manifest *manifest, const char *name);
/* Whether each of these paths that is output still should be. A folder may have lost the file by which it ignored
 * itself. */
bool units_are_ignored(struct tree *tree, const struct map *paths);
/* Under the draft's lock, once the ignore rules or the index may have changed: source that is now ignored becomes
 * output, and output that no longer is becomes source. */
MUST_USE bool units_sort(struct tree *tree, struct error *err);

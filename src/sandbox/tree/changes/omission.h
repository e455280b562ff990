/* Leaving some of a list of changes out, in such a way that the rest still makes sense and destroys nothing that the
 * omitted ones were to hold. `left` has an element for each change, and these only ever set more of them. */
#pragma once

#include "sandbox/tree/changes/survey.h"

/* Adds what forms one thing with an omitted change: a database and its journals, and the outermost ignored folder.
 * Unless `joins` is NULL, only the changes that it marks go with their folder. */
void omission_add_companions(bool *left, const struct survey *survey, const bool *joins);
/* Adds what cannot land without the omitted changes: the removal of a folder above one, whatever is below a file that
 * stays, and the file from which one was to get its content. */
void omission_add_dependents(bool *left, const struct changes *changes);
/* Adds what lies in a new folder that is omitted. The changes are in order of name. */
void omission_add_within_new(bool *left, const struct changes *changes);
/* Appends the first few names that are `chosen`, and how many more there are. Returns the number of all. */
size_t omission_name(struct buf *out, const struct changes *changes, const bool *chosen);

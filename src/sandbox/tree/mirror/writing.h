/* Changes a mirror while its job may be doing so too. What the job has put in the way is set aside, never destroyed.
 * Failures set errno. */
#pragma once

#include "sandbox/tree/mirror/state.h"

/* Opens the mirror's folder `name`, which has a record, after making it and those above it if need be. */
int writing_reach(struct mirror *mirror, struct view name);
/* Gives the entry `leaf` of the open `folder` the content and mode of `fresh`. A file stays the same file where it can,
 * since some watchers follow the inode. Before the start it also gets the workspace's time, and `identity` is set. */
MUST_USE bool writing_put(const struct mirror *mirror, int folder, const char *leaf, struct mirrored *fresh,
                          struct view content);
/* Keeps the job's version of `name` for its end. A file also stays where it is, if it can be copied. */
MUST_USE bool writing_set_aside(struct mirror *mirror, int folder, const char *leaf, const char *name);

/* Brings a mirror's entries up to date with the workspace, one name at a time. It goes by what has changed in the
 * workspace, so whatever only the job has changed stays as it is. */
#pragma once

#include "sandbox/tree/mirror/state.h"

/* The name to look at after a change to `name`, which is a start of it. Its length is NOT_FOUND if none need be. */
size_t copying_choose(struct mirror *mirror, const char *name);
/* Looks at the pending names, and at all below them, until none is left or the steady clock passes `until_ms`. With
 * INT64_MAX none is deferred. */
void copying_advance(struct mirror *mirror, int64_t until_ms);

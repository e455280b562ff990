/* Where an ended job and somebody else have changed the same file, theirs keeps the name, and the job's is set aside. A
 * database and its companions count as one file. */
#pragma once

#include "sandbox/tree/mirror/state.h"

/* Sets aside the job's `name`, which is in the open `folder`, unless it is a cache or equals the workspace's. */
MUST_USE bool yielding_contest(struct mirror *mirror, int folder, const char *name, struct error *err);
/* Whether the job's version is to land at once, and could not, since a program is writing the real file. */
bool yielding_is_in_use(const struct mirror *mirror, const char *name);
/* These take out of the open `upper` layer whatever would replace newer work: in the shared parts, since the job began,
 * and anywhere, since an earlier collection did. */
MUST_USE bool yielding_clear_shares(struct mirror *mirror, int upper, struct error *err);
MUST_USE bool yielding_clear_all(struct mirror *mirror, int upper, struct error *err);

/* Git's own lock files, which keep the person's git from writing what a landing is about to replace. Each is a further
 * name of one file that this process holds, so those that a crash has left can be told from git's. */
#pragma once

#include "sandbox/tree/repository/site.h"

/* A name in the git directory that the holder of the locks may use, and that goes with them after a crash. */
#define GIT_LOCKS_SPARE "holdfast-spare"

/* Zero is valid. */
struct git_locks {
    int directory; /* 0 if none is held */
    int marker;
    struct strings names;
};

/* Locks each of the files `names` that git would lock. ERROR_STALE if git holds one for more than a moment. Release
 * them whatever the result. */
MUST_USE bool git_locks_take(struct git_locks *locks, const struct site *site, const struct layout *layout,
                             const struct strings *names, struct error *err);
void git_locks_release(struct git_locks *locks);
/* Removes the locks of a landing that died. It costs one system call if there are none. */
void git_locks_recover(const struct site *site, const struct layout *layout);

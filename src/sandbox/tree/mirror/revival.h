/* Lets a job's changes outlast the death of its run. A later run takes the mirror up as if the job had just ended. */
#pragma once

#include "sandbox/tree/masks/overlay.h"
#include "sandbox/tree/mirror/mirror.h"

/* Just before the launch, with the job's `overlay` and its `plan`. */
MUST_USE bool revival_prepare(struct mirror *mirror, const struct overlay *overlay, const struct plan *plan,
                              struct error *err);

/* A job that a dead run has left. Zero is valid. */
struct revived {
    struct mirror *mirror; /* to be closed or left, even after a failure */
    int64_t job;
    struct overlay overlay; /* the caller frees it */
};

/* Takes up the job whose log is at `log`, and leaves the tree in that job's draft. ERROR_NOT_FOUND if another run was
 * quicker, and ERROR_DENIED if the job may have reached a protected path. */
MUST_USE bool revival_open(struct revived *revived, const struct mirror_setup *setup, const char *log,
                           struct error *err);

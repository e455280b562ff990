/* Prepares for a trapped rename, so that the caller's own call succeeds on a folder of the overlay. It acts as the
 * caller could have: as the same user, without capabilities, within the same mounts. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/* A path as another process gave it. */
struct rename_end {
    int folder; /* its descriptor, or AT_FDCWD */
    const char *path;
};

/* Zero, or the errno with which the call should fail, because EXDEV would make `mv` take the folder apart. */
int renames_prepare(pid_t caller, struct rename_end from, struct rename_end to, bool exchange);

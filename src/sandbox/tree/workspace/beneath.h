/* The only ways in which this module names a file: below a descriptor, through no link. Failures set errno. */
#pragma once

#include "core/base/memory.h"

#include <stdint.h>
#include <sys/stat.h>

/* Opens `relative` ("" is `root` itself) for reading, close-on-exec and without waiting on a FIFO. `flags` is 0 or
 * O_DIRECTORY. A link at any level gives ELOOP or ENOTDIR. */
int beneath_open(int root, const char *relative, int flags);
/* The same, one component at a time, for kernels that cannot do it in one call. */
int beneath_open_stepwise(int root, const char *relative, int flags);
/* Opens the folder that holds `relative`, and lends its last component: "." for the root. */
int beneath_parent(int root, const char *relative, const char **leaf);

enum renaming {
    RENAME_TO_VACANT,        /* EEXIST if something is there */
    RENAME_SWAPPING,         /* each takes the other's place */
    RENAME_SWAPPING_AT_ONCE, /* the same, but ENOTSUP where that would take several steps */
};

/* Both names are single components. Atomic where the kernel and the file system can do that. */
MUST_USE bool beneath_rename(int from_folder, const char *from, int to_folder, const char *to, enum renaming how);
/* The same from plain renames. */
MUST_USE bool beneath_rename_stepwise(int from_folder, const char *from, int to_folder, const char *to,
                                      enum renaming how);

/* When the content or any attribute last changed, which no program can set. The second counts from 1970. */
struct timespec status_changed(const struct stat *status);
int64_t status_changed_ns(const struct stat *status);
/* When the content last changed. */
struct timespec status_modified(const struct stat *status);
int64_t status_modified_ns(const struct stat *status);
struct timespec timespec_of(int64_t ns);
/* Whether `fd` is on a file system that this machine alone writes, by its own clock. */
bool beneath_is_local(int fd);
/* Whether what is made in one of these folders can be renamed into the other, and is stored as if made there. */
bool beneath_can_exchange(int folder, int other);
/* Syncs the whole file system that holds `fd`. */
MUST_USE bool beneath_sync_all(int fd);
/* Takes an overlay's bookkeeping and any capabilities off a file. False if some may remain. */
MUST_USE bool beneath_strip_attributes(int fd);

#include "sandbox/tree/workspace/beneath.h"

#include "core/os/clock.h"
#include "core/os/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>

int beneath_open_stepwise(int root, const char *relative, int flags)
{
    AUTO_FD int current = -1;
    struct view rest = view_of(*relative ? relative : ".");
    for (struct view piece; view_split(&rest, '/', &piece);) {
        if (!piece.len || view_is(piece, "..")) {
            errno = EXDEV;
            return -1;
        }
        AUTO_FREE char *name = view_copy(piece);
        int next = openat(current < 0 ? root : current, name,
                          O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC | (rest.len ? O_DIRECTORY : flags));
        fd_close(&current);
        if (next < 0)
            return -1;
        current = next;
    }
    return fd_take(&current);
}

int beneath_parent(int root, const char *relative, const char **leaf)
{
    const char *slash = strrchr(relative, '/');
    *leaf = slash ? slash + 1 : relative;
    if (!**leaf)
        *leaf = ".";
    if (string_equal(*leaf, "..")) {
        errno = EXDEV;
        return -1;
    }
    AUTO_FREE char *parent = view_copy((struct view){relative, slash ? (size_t)(slash - relative) : 0});
    return beneath_open(root, parent, O_DIRECTORY);
}

static bool swap_stepwise(int from_folder, const char *from, int to_folder, const char *to)
{
    AUTO_FREE char *spare = string_format("%s~", from);
    if (renameat(to_folder, to, from_folder, spare) != 0)
        return false;
    if (renameat(from_folder, from, to_folder, to) == 0)
        return renameat(from_folder, spare, from_folder, from) == 0;
    int cause = errno;
    (void)renameat(from_folder, spare, to_folder, to);
    errno = cause;
    return false;
}

bool beneath_rename_stepwise(int from_folder, const char *from, int to_folder, const char *to, enum renaming how)
{
    if (how == RENAME_SWAPPING)
        return swap_stepwise(from_folder, from, to_folder, to);
    struct stat status;
    if (how == RENAME_SWAPPING_AT_ONCE)
        errno = ENOTSUP;
    else if (fstatat(to_folder, to, &status, AT_SYMLINK_NOFOLLOW) == 0)
        errno = EEXIST;
    else if (errno == ENOENT)
        return renameat(from_folder, from, to_folder, to) == 0;
    return false;
}

static int64_t nanoseconds_of(struct timespec time)
{
    return (int64_t)((uint64_t)time.tv_sec * 1000000000U + (uint64_t)time.tv_nsec);
}

int64_t status_changed_ns(const struct stat *status)
{
    return nanoseconds_of(status_changed(status));
}

struct timespec timespec_of(int64_t ns)
{
    return (struct timespec){.tv_sec = ns / NS_PER_SECOND, .tv_nsec = ns % NS_PER_SECOND};
}

int64_t status_modified_ns(const struct stat *status)
{
    return nanoseconds_of(status_modified(status));
}

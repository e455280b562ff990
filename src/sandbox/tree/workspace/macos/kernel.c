#include "sandbox/tree/workspace/beneath.h"

#include "core/base/view.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/mount.h>
#include <unistd.h>

/* O_NOFOLLOW_ANY refuses links, but neither ".." nor an absolute path. */
static bool stays_beneath(const char *relative)
{
    struct view rest = view_of(relative);
    for (struct view piece; view_split(&rest, '/', &piece);)
        if (!piece.len || view_is(piece, ".."))
            return false;
    return true;
}

int beneath_open(int root, const char *relative, int flags)
{
    if (!stays_beneath(relative)) {
        errno = EXDEV;
        return -1;
    }
    /* Older kernels ignore the flag without a word. */
    if (__builtin_available(macOS 11, *))
        return openat(root, *relative ? relative : ".",
                      O_RDONLY | O_NOFOLLOW_ANY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC | flags);
    return beneath_open_stepwise(root, relative, flags);
}

bool beneath_rename(int from_folder, const char *from, int to_folder, const char *to, enum renaming how)
{
    if (renameatx_np(from_folder, from, to_folder, to, how == RENAME_TO_VACANT ? RENAME_EXCL : RENAME_SWAP) == 0)
        return true;
    /* Not every file system takes the flags. */
    return (errno == ENOTSUP || errno == EINVAL) && beneath_rename_stepwise(from_folder, from, to_folder, to, how);
}

struct timespec status_changed(const struct stat *status)
{
    return status->st_ctimespec;
}

struct timespec status_modified(const struct stat *status)
{
    return status->st_mtimespec;
}

bool beneath_can_exchange(int folder, int other)
{
    struct stat left;
    struct stat right;
    return fstat(folder, &left) == 0 && fstat(other, &right) == 0 && left.st_dev == right.st_dev;
}

bool beneath_sync_all(int fd)
{
    (void)fd;
    sync();
    return true;
}

/* Files are copied here, which carries no attribute over. */
bool beneath_strip_attributes(int fd)
{
    (void)fd;
    return false;
}

bool beneath_is_local(int fd)
{
    struct statfs system;
    return fstatfs(fd, &system) == 0 && (system.f_flags & MNT_LOCAL);
}

#include "sandbox/workspace/beneath.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/fs.h>
#include <linux/openat2.h>
#include <sys/syscall.h>
#include <unistd.h>

int beneath_open(int root, const char *relative, int flags)
{
    struct open_how how = {
        .flags = (unsigned)(O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC | flags),
        .resolve = RESOLVE_BENEATH | RESOLVE_NO_SYMLINKS,
    };
    int fd = (int)syscall(SYS_openat2, root, *relative ? relative : ".", &how, sizeof how);
    /* Kernels before 5.6 lack the call, and some containers refuse it. */
    return fd < 0 && (errno == ENOSYS || errno == EPERM) ? beneath_open_stepwise(root, relative, flags) : fd;
}

bool beneath_rename(int from_folder, const char *from, int to_folder, const char *to, enum renaming how)
{
    unsigned flags = how == RENAME_SWAPPING ? RENAME_EXCHANGE : RENAME_NOREPLACE;
    if (syscall(SYS_renameat2, from_folder, from, to_folder, to, flags) == 0)
        return true;
    /* NFS and some FUSE file systems take no flags. */
    return (errno == EINVAL || errno == ENOSYS) && beneath_rename_stepwise(from_folder, from, to_folder, to, how);
}

struct timespec status_modified(const struct stat *status)
{
    return status->st_mtim;
}

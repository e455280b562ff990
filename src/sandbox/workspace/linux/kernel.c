#include "sandbox/workspace/beneath.h"

#include "core/base/view.h"

#include "core/os/file.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/fs.h>
#include <linux/openat2.h>
#include <signal.h>
#include <sys/syscall.h>
#include <sys/xattr.h>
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

struct timespec status_changed(const struct stat *status)
{
    return status->st_ctim;
}

struct timespec status_modified(const struct stat *status)
{
    return status->st_mtim;
}

bool beneath_sync_all(int fd)
{
    return syscall(SYS_syncfs, fd) == 0;
}

bool beneath_strip_attributes(int fd)
{
    char names[KIB(4)];
    ssize_t length = flistxattr(fd, names, sizeof names);
    if (length < 0)
        return errno == ENOTSUP;
    struct view rest = {names, (size_t)length};
    for (struct view name; view_split(&rest, '\0', &name);)
        if ((view_starts(name, "user.overlay.") || view_starts(name, "trusted.overlay.") ||
             view_is(name, "security.capability")) &&
            fremovexattr(fd, name.data) != 0)
            return false;
    return true;
}

/* A lease for reading is refused while there is a writer. It ends with the descriptor. An open in that moment sends a
 * signal, so one is chosen that is ignored. */
enum writers beneath_writers(int folder, const char *leaf)
{
    AUTO_FD int fd = beneath_open(folder, leaf, 0);
    if (fd < 0 || fcntl(fd, F_SETSIG, SIGURG) != 0)
        return WRITERS_UNKNOWN;
    if (fcntl(fd, F_SETLEASE, F_RDLCK) == 0)
        return WRITERS_NONE;
    return errno == EAGAIN ? WRITERS_SOME : WRITERS_UNKNOWN;
}

#include "sandbox/tree/workspace/beneath.h"

#include "core/base/view.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/fs.h>
#include <linux/magic.h>
#include <linux/openat2.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <sys/vfs.h>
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
    unsigned flags = how == RENAME_TO_VACANT ? RENAME_NOREPLACE : RENAME_EXCHANGE;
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

static int beneath_read_flags(int folder)
{
    int flags = 0;
    return ioctl(folder, FS_IOC_GETFLAGS, &flags) == 0 ? flags : 0;
}

/* Renaming "." always fails, but the kernel first checks that both folders are on one mount. It also refuses a rename
 * between two project quotas or encryption policies, so folders that have either are ruled out. */
bool beneath_can_exchange(int folder, int other)
{
    struct stat left;
    struct stat right;
    if (fstat(folder, &left) != 0 || fstat(other, &right) != 0 || left.st_dev != right.st_dev ||
        renameat(folder, ".", other, ".") == 0 || errno == EXDEV)
        return false;
    int left_flags = beneath_read_flags(folder);
    int right_flags = beneath_read_flags(other);
    return !((left_flags | right_flags) & (FS_ENCRYPT_FL | FS_PROJINHERIT_FL)) &&
           !((left_flags ^ right_flags) & (FS_CASEFOLD_FL | FS_NOCOW_FL | FS_COMPR_FL));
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

bool beneath_is_local(int fd)
{
    /* Not every release of the kernel's headers names these. */
    enum { ZFS = 0x2fc12fc1, JFS = 0x3153464a };
    static const uint32_t local[] = {
        EXT4_SUPER_MAGIC, XFS_SUPER_MAGIC,       BTRFS_SUPER_MAGIC, F2FS_SUPER_MAGIC, ZFS, JFS,
        TMPFS_MAGIC,      OVERLAYFS_SUPER_MAGIC, 0xca451a4e /* bcachefs */};
    struct statfs system;
    if (fstatfs(fd, &system) != 0)
        return false;
    for (size_t i = 0; i < COUNT_OF(local); i++)
        if ((uint32_t)system.f_type == local[i])
            return true;
    return false;
}

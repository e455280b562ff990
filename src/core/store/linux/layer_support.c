#include "core/store/layer_support.h"

#include "core/os/file.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/statvfs.h>
#include <sys/xattr.h>

struct layer_support layer_support_of(const char *path)
{
    struct statfs status;
    if (statfs(path, &status) != 0)
        return (struct layer_support){0};
    uint32_t kind = (uint32_t)status.f_type;
    return (struct layer_support){.certain = kind == EXT4_SUPER_MAGIC || kind == XFS_SUPER_MAGIC ||
                                             kind == BTRFS_SUPER_MAGIC || kind == F2FS_SUPER_MAGIC,
                                  .in_memory = kind == TMPFS_MAGIC || kind == RAMFS_MAGIC,
                                  .runs_programs = !(status.f_flags & ST_NOEXEC)};
}

/* Returns the attempt that failed, with its errno, or NULL. A network file system may pass all but the last. */
static const char *layer_support_attempt(int trial)
{
    if (trial < 0 || mkdirat(trial, "folder", 0700) != 0)
        return "take a new folder";
    if (mknodat(trial, "whiteout", S_IFCHR, 0) != 0)
        return "hold a whiteout";
    if (fsetxattr(trial, "user.overlay.opaque", "y", 1, 0) != 0)
        return "hold a user attribute";
    if (renameat2(trial, "folder", trial, "renamed", RENAME_WHITEOUT) != 0)
        return "leave a whiteout in a rename";
    return NULL;
}

bool layer_support_try(const char *folder, struct error *err)
{
    AUTO_FREE char *path = string_format("%s/.trial-XXXXXX", folder);
    bool made = mkdtemp(path) != NULL;
    AUTO_FD int trial = made ? open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC) : -1;
    const char *failed = layer_support_attempt(trial);
    int cause = errno;
    (void)(made && tree_remove(AT_FDCWD, path, NULL));
    return !failed || error_set(err, cause == ENOSPC || cause == EDQUOT ? ERROR_LIMIT : ERROR_FAILED,
                                "its file system cannot %s (%s)", failed, strerror(cause));
}

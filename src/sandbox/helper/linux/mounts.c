#include "sandbox/helper/linux/mounts.h"

#include "core/os/file.h"
#include "sandbox/helper/linux/overlays.h"

#include <fcntl.h>
#include <linux/mount.h>
#include <linux/openat2.h>
#include <sched.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Older C libraries have neither this nor wrappers for the calls, and their <sys/mount.h> clashes with the kernel's. */
#ifndef AT_RECURSIVE
#define AT_RECURSIVE 0x8000
#endif

/* Private, because what the host mounts later would arrive writable and unmasked. */
bool mounts_detach(struct error *err)
{
    if (unshare(CLONE_NEWNS) != 0 || syscall(SYS_mount, NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) != 0)
        return error_errno(err, "cannot create a mount namespace");
    return true;
}

int mounts_open_exactly(const char *path, int flags)
{
    struct open_how how = {.flags = (unsigned)(flags | O_CLOEXEC), .resolve = RESOLVE_NO_SYMLINKS};
    return (int)syscall(SYS_openat2, AT_FDCWD, path, &how, sizeof how);
}

/* A detached copy of what `source` names, with the mounts below it; or -1. */
static int copy_tree(int source, enum mount_rights rights)
{
    struct mount_attr attributes = {.attr_set = MOUNT_ATTR_NOSUID};
    if (rights != MOUNT_DEVICE)
        attributes.attr_set |= MOUNT_ATTR_NODEV;
    if (rights == MOUNT_READ)
        attributes.attr_set |= MOUNT_ATTR_RDONLY;
    AUTO_FD int tree =
        (int)syscall(SYS_open_tree, source, "", OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC | AT_EMPTY_PATH | AT_RECURSIVE);
    if (tree < 0 || syscall(SYS_mount_setattr, tree, "", AT_EMPTY_PATH | AT_RECURSIVE, &attributes, sizeof attributes))
        return -1;
    return fd_take(&tree);
}

bool mounts_supported(void)
{
    AUTO_FD int root = mounts_open_exactly("/", O_PATH);
    AUTO_FD int tree = root < 0 ? -1 : copy_tree(root, MOUNT_READ);
    return tree >= 0;
}

bool mounts_bind(int source, int target, enum mount_rights rights)
{
    AUTO_FD int tree = copy_tree(source, rights);
    return tree >= 0 &&
           syscall(SYS_move_mount, tree, "", target, "", MOVE_MOUNT_F_EMPTY_PATH | MOVE_MOUNT_T_EMPTY_PATH) == 0;
}

static bool mount_attach(const struct plan *plan, const struct step *step, int mask_file, int mask_folder)
{
    AUTO_FREE char *path = overlays_locate(plan, step->path);
    AUTO_FD int target = mounts_open_exactly(path, O_PATH | O_NOFOLLOW);
    struct stat status;
    if (step->kind == STEP_APART)
        return fstat(target, &status) != 0 ||
               mounts_bind(target, target, S_ISDIR(status.st_mode) ? MOUNT_WRITE : MOUNT_READ);
    if (target < 0)
        return false;
    int source = target;
    if (step->kind == STEP_MASK_FILE)
        source = mask_file;
    else if (step->kind == STEP_MASK_FOLDER)
        source = mask_folder;
    return mounts_bind(source, target, step->kind == STEP_PIN ? MOUNT_WRITE : MOUNT_READ);
}

bool mounts_apply_masks(const struct plan *plan, struct error *err)
{
    AUTO_FD int mask_file = open(plan->mask_file, O_PATH | O_CLOEXEC);
    AUTO_FD int mask_folder = open(plan->mask_folder, O_PATH | O_CLOEXEC);
    if (mask_file < 0 || mask_folder < 0)
        return error_errno(err, "cannot open %s", mask_file < 0 ? plan->mask_file : plan->mask_folder);
    /* A path that has gone since the scan is a failure too: it may have moved to where no mask is. */
    for (size_t i = 0; i < plan->step_count; i++)
        if (step_is_mask(plan->steps[i].kind) && !mount_attach(plan, &plan->steps[i], mask_file, mask_folder))
            return error_errno(err, "cannot protect %s", plan->steps[i].path);
    return true;
}

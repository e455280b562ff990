#include "sandbox/workspace/stage.h"

#include "core/os/file.h"
#include "sandbox/workspace/beneath.h"
#include "sandbox/workspace/node.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* As far as this user may: only root can give a file away, and others only to their own groups. */
static void keep_owner(int fd, const struct stat *old)
{
    if (S_ISREG(old->st_mode) && fchown(fd, old->st_uid, old->st_gid) != 0)
        (void)!fchown(fd, (uid_t)-1, old->st_gid);
}

bool stage_content(const struct step *step, const struct change *change, struct error *err)
{
    const char *name = change->place.name;
    const char *leaf;
    AUTO_FD int parent = beneath_parent(step->root->fd, step->spare, &leaf);
    if (parent < 0)
        return open_failure(name, err);
    if (change->after.kind == NODE_LINK)
        return symlinkat(buf_string(&change->content), parent, leaf) == 0 ||
               error_errno(err, "cannot create the link %s", name);
    AUTO_FD int fd = openat(parent, leaf, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0)
        return error_errno(err, "cannot write %s", name);
    if (!fd_write_all(fd, buf_view(&change->content), name, err))
        return false;
    keep_owner(fd, &step->seen);
    return (fchmod(fd, (mode_t)step->mode) == 0 && fsync(fd) == 0) || error_errno(err, "cannot write %s", name);
}

static bool copy_old(int copy, const struct root *root, const struct change *change, struct error *err)
{
    const char *name = change->place.name;
    const char *leaf;
    struct node node;
    struct stat status;
    AUTO_FD int parent = beneath_parent(root->fd, change->place.relative, &leaf);
    if (parent < 0)
        return open_failure(name, err);
    if (!node_examine(&node, &status, parent, leaf, copy, name, err))
        return false;
    return digest_equal(&node.digest, &change->before.digest) ||
           error_set(err, ERROR_STALE, "%s changed since it was read; read it again", name);
}

bool stage_keep(const struct root *root, const struct change *change, const char *keep, struct error *err)
{
    AUTO_FREE char *path = path_join(keep, change->before.digest.hex);
    if (access(path, F_OK) == 0)
        return true;
    if (!folder_create(keep, err))
        return false;
    AUTO_FREE char *temporary = string_format("%s.XXXXXX", path);
    AUTO_FD int copy = mkostemp(temporary, O_CLOEXEC);
    if (copy < 0)
        return error_errno(err, "cannot keep the old content of %s in %s", change->place.name, keep);
    if (copy_old(copy, root, change, err)) {
        if (fsync(copy) == 0 && rename(temporary, path) == 0)
            return true;
        error_format_errno(err, "cannot keep the old content of %s in %s", change->place.name, keep);
    }
    unlink(temporary);
    return false;
}

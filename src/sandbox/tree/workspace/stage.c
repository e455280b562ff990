#include "sandbox/tree/workspace/stage.h"

#include "core/os/file.h"
#include "sandbox/tree/workspace/attributes.h"
#include "sandbox/tree/workspace/change.h"
#include "sandbox/tree/workspace/node.h"
#include "sandbox/tree/workspace/xattrs.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define BLOCK KIB(64)

static bool require_decided(const struct change *change, struct digest digest, struct error *err)
{
    return !change->after.digest.hex[0] || digest_equal(&digest, &change->after.digest) ||
           error_set(err, ERROR_INVALID, "the content for %s is not what was decided on", change->place.name);
}

static bool stage_link(int parent, const char *leaf, const struct change *change, struct error *err)
{
    const char *name = change->place.name;
    AUTO_BUF struct buf target = {0};
    if (!change_load(&target, change, KIB(4), err) || !require_decided(change, digest_of(buf_view(&target)), err))
        return false;
    if (strlen(buf_string(&target)) != target.len)
        return error_set(err, ERROR_INVALID, "the target of the link %s holds a NUL", name);
    return symlinkat(buf_string(&target), parent, leaf) == 0 || error_errno(err, "cannot create the link %s", name);
}

/* Blocks of zeros become holes, so that a sparse file stays small. */
static bool write_block(int fd, struct view bytes, const char *name, struct error *err)
{
    if (bytes.len < BLOCK || bytes.data[0] || memcmp(bytes.data, bytes.data + 1, bytes.len - 1) != 0)
        return fd_write_all(fd, bytes, name, err);
    off_t end = lseek(fd, (off_t)bytes.len, SEEK_CUR);
    return (end >= 0 && ftruncate(fd, end) == 0) || error_errno(err, "cannot write %s", name);
}

static bool copy_source(int fd, int source, const struct change *change, struct error *err)
{
    const char *name = change->place.name;
    AUTO_FREE char *block = memory_resize(NULL, BLOCK, 1);
    struct hasher *hasher = hasher_new();
    bool sound = true;
    for (ssize_t count; sound && (count = read(source, block, BLOCK)) != 0;) {
        if (count < 0) {
            sound = error_errno(err, "cannot read the new content of %s", name);
            break;
        }
        struct view bytes = {block, (size_t)count};
        if (change->after.digest.hex[0])
            hasher_add(hasher, bytes);
        sound = write_block(fd, bytes, name, err);
    }
    struct digest digest = hasher_finish(hasher);
    return sound && require_decided(change, digest, err);
}

static bool open_source(int *fd, struct stat *status, const struct change *change, struct error *err)
{
    const char *name = change->place.name;
    /* A command may have left its file unreadable, and taking attributes off needs the right to write. */
    if (change->source_movable && lstat(change->source, status) == 0 && S_ISREG(status->st_mode) &&
        (status->st_mode & 0600) != 0600)
        (void)chmod(change->source, 0600);
    *fd = open(change->source, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    if (*fd < 0 || fstat(*fd, status) != 0)
        return error_errno(err, "cannot read the new content of %s", name);
    return (S_ISREG(status->st_mode) && (uint64_t)status->st_size == change->after.size) ||
           error_set(err, ERROR_INVALID, "the content for %s is not what was decided on", name);
}

static bool hands_down_rights(int folder)
{
    struct stat status;
    return fstat(folder, &status) != 0 || (status.st_mode & S_ISGID) || xattrs_are_handed_down(folder);
}

/* A file with a second name is copied, so that the two do not share their later changes. So is one that should get a
 * group or an access list from its folder, which only a file that is created there does. */
static bool move_source(int source, const struct stat *status, int parent, const char *leaf,
                        const struct change *change)
{
    return change->source_movable && status->st_nlink == 1 && !hands_down_rights(parent) && fchmod(source, 0600) == 0 &&
           beneath_strip_attributes(source) && renameat(AT_FDCWD, change->source, parent, leaf) == 0;
}

static bool make_file(int *fd, int parent, const char *leaf, const struct change *change, struct error *err)
{
    const char *name = change->place.name;
    struct stat status;
    AUTO_FD int source = -1;
    if (change->source && !open_source(&source, &status, change, err))
        return false;
    if (change->source && move_source(source, &status, parent, leaf, change)) {
        *fd = fd_take(&source);
        return true;
    }
    *fd = openat(parent, leaf, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (*fd < 0)
        return error_errno(err, "cannot write %s", name);
    if (change->source)
        return copy_source(*fd, source, change, err);
    struct view content = buf_view(&change->content);
    return require_decided(change, digest_of(content), err) && fd_write_all(*fd, content, name, err);
}

bool stage_time(const struct step *step, const char *path, const struct change *change)
{
    if (!change->modified.tv_sec && !change->modified.tv_nsec)
        return true;
    const char *leaf;
    const struct timespec times[] = {{.tv_nsec = UTIME_OMIT}, change->modified};
    AUTO_FD int parent = step_parent(step, path, &leaf);
    return parent >= 0 && utimensat(parent, leaf, times, AT_SYMLINK_NOFOLLOW) == 0;
}

static bool note_staged(struct step *step, struct error *err)
{
    struct stat status;
    if (!step_look(step, step->spare, &status))
        return error_errno(err, "cannot write %s", step->path);
    step->staged = status_identity(&status);
    return true;
}

static bool give_attributes(int fd, const struct step *step, const struct change *change)
{
    if (change->attributes)
        return attributes_write(fd, change->attributes);
    if (change->before.kind != NODE_FILE)
        return true;
    AUTO_FD int old = beneath_open(step->root->fd, step->path, 0);
    AUTO_FREE char *attributes = old < 0 ? NULL : attributes_read(old);
    return attributes && attributes_write(fd, attributes);
}

bool stage_content(struct step *step, const struct change *change, bool sync, struct error *err)
{
    const char *name = change->place.name;
    const char *leaf;
    AUTO_FD int parent = step_parent(step, step->spare, &leaf);
    AUTO_FD int fd = -1;
    if (parent < 0)
        return open_failure(name, err);
    if (!(change->after.kind == NODE_LINK ? stage_link(parent, leaf, change, err)
                                          : make_file(&fd, parent, leaf, change, err)))
        return false;
    if (fd >= 0 && !give_attributes(fd, step, change))
        return error_errno(err, "cannot keep the access list and attributes of %s", name);
    if ((fd >= 0 && fchmod(fd, (mode_t)step->mode) != 0) || !stage_time(step, step->spare, change) ||
        (fd >= 0 && sync && fsync(fd) != 0))
        return error_errno(err, "cannot write %s", name);
    return note_staged(step, err);
}

bool stage_folder(struct step *step, const char *attributes, struct error *err)
{
    const char *leaf;
    AUTO_FD int parent = step_parent(step, step->spare, &leaf);
    const struct step spare = {.root = step->root, .staging = step->staging, .path = step->spare};
    if (parent < 0 || mkdirat(parent, leaf, 0700) != 0)
        return error_errno(err, "cannot create %s", step->path);
    AUTO_FD int folder = attributes ? beneath_open(parent, leaf, O_DIRECTORY) : -1;
    if ((attributes && (folder < 0 || !attributes_write(folder, attributes))) || !step_set_mode(&spare, step->mode))
        return error_errno(err, "cannot create %s", step->path);
    return note_staged(step, err);
}

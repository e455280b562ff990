#include "sandbox/tree/workspace/keep.h"

#include "core/os/file.h"
#include "sandbox/tree/workspace/beneath.h"
#include "sandbox/tree/workspace/node.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

/* A few small files are copied: that costs little, and nothing can spoil the copy. For many, writing each copy and
 * freeing each original would take most of the landing's time. */
#define MIN_LINKED KIB(256)

static char *partial_path(const struct steps *steps)
{
    return string_format("%s/" SPARE_PREFIX "%016" PRIx64, steps->keep, steps->token);
}

/* With another name, another owner, a writer or a mount, the file could still change after it has left the workspace.
 */
static bool link_old(const struct steps *steps, int parent, const char *leaf, const struct scheduled *item,
                     const char *path)
{
    struct stat status;
    if (item->target || item->writers != WRITERS_NONE || item->mounted || item->refill ||
        fstatat(parent, leaf, &status, AT_SYMLINK_NOFOLLOW) != 0 || !S_ISREG(status.st_mode) ||
        status_identity(&status) != steps->items[item->departure].seen || status.st_nlink != 1 ||
        status.st_uid != geteuid())
        return false;
    return ((size_t)status.st_size >= MIN_LINKED || steps_are_many(steps)) &&
           linkat(parent, leaf, AT_FDCWD, path, 0) == 0;
}

/* A file that goes with its renamed folder stays in use. The copy that was made for its new name is not needed there.
 */
static bool keep_unused_source(const struct steps *steps, const struct change *renamed, const char *path)
{
    struct stat status;
    if (!renamed->source || !renamed->source_movable)
        return false;
    AUTO_FD int fd = open(renamed->source, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    return fd >= 0 && fstat(fd, &status) == 0 && S_ISREG(status.st_mode) && status.st_nlink == 1 &&
           (uint64_t)status.st_size == renamed->after.size && (steps_are_many(steps) || fsync(fd) == 0) &&
           rename(renamed->source, path) == 0;
}

bool keep_old(const struct steps *steps, const struct scheduled *item, struct error *err)
{
    const struct digest *kept = &item->change->before.digest;
    const char *name = item->change->place.name;
    AUTO_FREE char *path = path_join(steps->keep, kept->hex);
    struct stat status;
    /* A loss of power can have spoilt a copy that was never synced. */
    if (node_path_has_digest(path, kept) || (item->target && keep_unused_source(steps, item->target->change, path)))
        return true;
    const char *leaf;
    AUTO_FD int parent = beneath_parent(item->root->fd, item->change->place.relative, &leaf);
    if (parent < 0)
        return open_failure(name, err);
    if (link_old(steps, parent, leaf, item, path))
        return true;
    AUTO_FREE char *partial = partial_path(steps);
    AUTO_FD int copy = open(partial, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    struct node node;
    if (copy >= 0 && !node_examine(&node, &status, parent, leaf, copy, name, err))
        return false;
    if (copy >= 0 && !digest_equal(&node.digest, kept))
        return error_set(err, ERROR_STALE, "%s changed since it was read; read it again", name);
    return (copy >= 0 && (steps_are_many(steps) || fsync(copy) == 0) && rename(partial, path) == 0) ||
           error_errno(err, "cannot keep the old content of %s in %s", name, steps->keep);
}

/* By inode alone, since the file may have been edited since. */
static bool is_at(const struct step *step, const char *name, const struct stat *kept)
{
    struct stat status;
    return step_look(step, name, &status) && status.st_dev == kept->st_dev && status.st_ino == kept->st_ino;
}

bool keep_abandon(const struct steps *steps, struct error *err)
{
    if (!steps->keep)
        return true;
    for (const struct step *step = steps->items; step != END_OF(steps->items, steps->count); step++) {
        AUTO_FREE char *path = path_join(steps->keep, step->kept.hex);
        struct stat kept;
        if (step->kept.hex[0] && stat(path, &kept) == 0 &&
            (is_at(step, step->path, &kept) || is_at(step, step->spare, &kept) ||
             status_identity(&kept) == step->seen) &&
            unlink(path) != 0)
            return error_errno(err, "cannot remove %s", path);
    }
    AUTO_FREE char *partial = partial_path(steps);
    return unlink(partial) == 0 || errno_means_absent() || error_errno(err, "cannot remove %s", partial);
}

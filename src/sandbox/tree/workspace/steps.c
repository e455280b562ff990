#include "sandbox/tree/workspace/steps.h"

#include "core/os/file.h"
#include "sandbox/tree/workspace/carried.h"
#include "sandbox/tree/workspace/change.h"
#include "sandbox/tree/workspace/node.h"
#include "sandbox/tree/workspace/use.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

enum { MAX_SYNCED_SINGLY = 16 };

void steps_free(struct steps *steps)
{
    for (size_t i = 0; i < steps->count; i++) {
        free(steps->items[i].path);
        free(steps->items[i].spare);
        free(steps->items[i].refuge);
        map_free(&steps->items[i].carried, NULL);
    }
    staging_close(&steps->staging);
    free(steps->items);
    free(steps->keep);
    *steps = (struct steps){0};
}

bool steps_are_many(const struct steps *steps)
{
    return steps->count + steps->carried > MAX_SYNCED_SINGLY;
}

bool errno_means_absent(void)
{
    return errno == ENOENT || errno == ENOTDIR || errno == ELOOP || errno == ENAMETOOLONG;
}

int step_parent(const struct step *step, const char *name, const char **leaf)
{
    if (*name != '/')
        return beneath_parent(step->root->fd, name, leaf);
    errno = ENOENT;
    return step->staging->fd < 0 ? -1 : beneath_parent(step->staging->fd, name + 1, leaf);
}

bool step_rename(const struct step *step, const char *from, const char *to, enum renaming how)
{
    const char *from_leaf;
    const char *to_leaf;
    AUTO_FD int from_folder = step_parent(step, from, &from_leaf);
    AUTO_FD int to_folder = from_folder < 0 ? -1 : step_parent(step, to, &to_leaf);
    return to_folder >= 0 && beneath_rename(from_folder, from_leaf, to_folder, to_leaf, how);
}

bool step_look(const struct step *step, const char *name, struct stat *status)
{
    const char *leaf;
    AUTO_FD int parent = step_parent(step, name, &leaf);
    return parent >= 0 && fstatat(parent, leaf, status, AT_SYMLINK_NOFOLLOW) == 0;
}

bool step_remove(const struct step *step, const char *name)
{
    const char *leaf;
    struct stat status;
    AUTO_FD int parent = step_parent(step, name, &leaf);
    if (parent < 0 || fstatat(parent, leaf, &status, AT_SYMLINK_NOFOLLOW) != 0)
        return errno_means_absent();
    return unlinkat(parent, leaf, S_ISDIR(status.st_mode) ? AT_REMOVEDIR : 0) == 0;
}

static bool step_set_file_mode(int parent, const char *leaf, unsigned mode)
{
    struct stat status;
    AUTO_FD int fd = beneath_open(parent, leaf, 0);
    if (fd < 0 || fstat(fd, &status) != 0)
        return false;
    errno = EMLINK;
    return S_ISREG(status.st_mode) && status.st_nlink == 1 && fchmod(fd, (mode_t)mode) == 0;
}

/* A shared folder's set-group and sticky bits stay. */
bool step_set_mode(const struct step *step, unsigned mode)
{
    const char *leaf;
    struct stat status;
    AUTO_FD int parent = step_parent(step, step->path, &leaf);
    if (parent < 0 || fstatat(parent, leaf, &status, AT_SYMLINK_NOFOLLOW) != 0)
        return false;
    if (S_ISREG(status.st_mode))
        return step_set_file_mode(parent, leaf, mode);
    mode_t whole = (mode_t)((status.st_mode & 03000) | mode);
    AUTO_FD int folder = beneath_open(parent, leaf, O_DIRECTORY);
    if (folder >= 0)
        return fchmod(folder, whole) == 0;
    /* Not every C library can do this, so it serves only a folder that its owner cannot read. */
    return errno == EACCES && fchmodat(parent, leaf, whole, AT_SYMLINK_NOFOLLOW) == 0;
}

static bool step_apply(const struct step *step)
{
    if (step->kind == STEP_MODE)
        return step_set_mode(step, step->mode);
    if (step->kind == STEP_WITHDRAW || step->kind == STEP_DEPART)
        return step_rename(step, step->path, step->spare, RENAME_TO_VACANT);
    return step_rename(step, step->spare, step->path, step->kind == STEP_SWAP ? RENAME_SWAPPING : RENAME_TO_VACANT);
}

static bool step_is_empty(const struct step *step)
{
    const char *leaf;
    AUTO_FD int parent = step_parent(step, step->spare, &leaf);
    AUTO_FD int folder = parent < 0 ? -1 : beneath_open(parent, leaf, O_DIRECTORY);
    AUTO_STRINGS struct strings names = {0};
    return folder >= 0 && fd_list(&names, folder, step->path, NULL) && names.count == 0;
}

static bool step_changed_meanwhile(const struct step *step, struct error *err)
{
    return error_set(err, ERROR_STALE, "%s changed while it was being written; read it again", step->path);
}

static bool step_take(const struct step *step, struct writer_search *search, struct error *err)
{
    if (step->kind == STEP_ARRIVE && !carried_is_as_seen(step))
        return error_set(err, ERROR_STALE, "the folder that was to become %s changed meanwhile; read it again",
                         step->path);
    if (!step_apply(step)) {
        if (errno == EEXIST || errno == ENOENT || errno == ELOOP)
            return step_changed_meanwhile(step, err);
        return error_errno(err, "cannot change %s", step->path);
    }
    if (step->kind != STEP_WITHDRAW && step->kind != STEP_SWAP && step->kind != STEP_DEPART)
        return true;
    /* Looking after the move, at a name that nobody else uses, leaves no moment in which a save could be lost. */
    struct stat now;
    const char *leaf;
    AUTO_FD int parent = step_parent(step, step->spare, &leaf);
    if (parent < 0 || fstatat(parent, leaf, &now, AT_SYMLINK_NOFOLLOW) != 0)
        return error_errno(err, "cannot change %s", step->path);
    if (writer_search_ask(search, parent, leaf, &now) == WRITERS_SOME)
        return change_refuse_written(step->path, err);
    /* A program may have written and closed it between the look and that question. */
    if (S_ISREG(now.st_mode) && fstatat(parent, leaf, &now, AT_SYMLINK_NOFOLLOW) != 0)
        return error_errno(err, "cannot change %s", step->path);
    if (status_identity(&now) != step->seen)
        return step_changed_meanwhile(step, err);
    return !S_ISDIR(now.st_mode) || step->kind == STEP_DEPART || step_is_empty(step) ||
           error_set(err, ERROR_STALE, "the folder %s is not empty", step->path);
}

bool steps_take(const struct steps *steps, struct error *err)
{
    CLEANUP(writer_search_free) struct writer_search search = {.deputy = steps->deputy};
    for (size_t i = 0; i < steps->count; i++)
        if (!step_take(&steps->items[i], &search, err))
            return false;
    return true;
}

/* A folder that is gone or closed has nothing that can be synced, and some file systems cannot sync any. */
static bool sync_folder(int folder, bool whole)
{
    return folder < 0 || (whole ? beneath_sync_all(folder) : fsync(folder) == 0 || errno == EINVAL);
}

static bool sync_parent(const struct step *step, const char *name)
{
    const char *leaf;
    AUTO_FD int parent = name ? step_parent(step, name, &leaf) : -1;
    return sync_folder(parent, false);
}

static bool sync_steps(const struct steps *steps)
{
    const struct root *synced[WORKSPACE_MAX_ROOTS] = {0};
    for (const struct step *step = steps->items; step != END_OF(steps->items, steps->count); step++) {
        if (!steps_are_many(steps)) {
            if (!sync_parent(step, step->path) || !sync_parent(step, step->spare))
                return false;
            continue;
        }
        size_t slot = 0;
        while (slot + 1 < WORKSPACE_MAX_ROOTS && synced[slot] && synced[slot] != step->root)
            slot++;
        if (synced[slot] != step->root && !sync_folder(step->root->fd, true))
            return false;
        synced[slot] = step->root;
    }
    return true;
}

bool steps_sync(const struct steps *steps, struct error *err)
{
    AUTO_FD int keep = steps->keep ? open(steps->keep, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
    return (sync_steps(steps) && sync_folder(keep, steps_are_many(steps))) ||
           error_errno(err, "cannot write the changes to disk");
}

bool steps_clear(const struct steps *steps, struct error *err)
{
    bool cleared = true;
    for (const struct step *step = steps->items; step != END_OF(steps->items, steps->count); step++)
        if (step->spare && !step_remove(step, step->spare))
            cleared = error_errno(err, "cannot remove %s", step->spare);
    return cleared;
}

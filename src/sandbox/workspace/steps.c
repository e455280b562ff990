#include "sandbox/workspace/steps.h"

#include "core/os/file.h"
#include "sandbox/workspace/beneath.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

void steps_free(struct steps *steps)
{
    for (size_t i = 0; i < steps->count; i++) {
        free(steps->items[i].path);
        free(steps->items[i].spare);
    }
    free(steps->items);
    *steps = (struct steps){0};
}

static bool move(const struct step *step, const char *from, const char *to, enum renaming how)
{
    const char *from_leaf;
    const char *to_leaf;
    AUTO_FD int from_folder = beneath_parent(step->root->fd, from, &from_leaf);
    AUTO_FD int to_folder = from_folder < 0 ? -1 : beneath_parent(step->root->fd, to, &to_leaf);
    return to_folder >= 0 && beneath_rename(from_folder, from_leaf, to_folder, to_leaf, how);
}

static bool make_folder(const struct step *step, bool forward)
{
    const char *leaf;
    AUTO_FD int parent = beneath_parent(step->root->fd, step->path, &leaf);
    return parent >= 0 &&
           (forward ? mkdirat(parent, leaf, (mode_t)step->mode) : unlinkat(parent, leaf, AT_REMOVEDIR)) == 0;
}

/* A shared folder's set-group and sticky bits stay. */
static bool set_mode(const struct step *step, bool forward)
{
    struct stat status;
    AUTO_FD int folder = beneath_open(step->root->fd, step->path, O_DIRECTORY);
    return folder >= 0 && fstat(folder, &status) == 0 &&
           fchmod(folder, (mode_t)((status.st_mode & 07000) | (forward ? step->mode : step->seen.st_mode & 0777))) == 0;
}

/* Sets errno on failure. */
static bool apply(const struct step *step, bool forward)
{
    switch (step->kind) {
    case STEP_WITHDRAW:
    case STEP_PLACE:
        if (forward == (step->kind == STEP_PLACE))
            return move(step, step->spare, step->path, RENAME_TO_VACANT);
        return move(step, step->path, step->spare, RENAME_TO_VACANT);
    case STEP_SWAP:
        return move(step, step->spare, step->path, RENAME_SWAPPING);
    case STEP_FOLDER:
        return make_folder(step, forward);
    case STEP_MODE:
        return set_mode(step, forward);
    }
    return false;
}

static bool is_empty(int parent, const char *leaf)
{
    AUTO_FD int folder = beneath_open(parent, leaf, O_DIRECTORY);
    AUTO_STRINGS struct strings names = {0};
    return folder >= 0 && fd_list(&names, folder, leaf, NULL) && names.count == 0;
}

/* Looking after the move, at a name that nobody else uses, leaves no moment in which a save could be lost. */
static bool moved_what_was_seen(const struct step *step)
{
    const char *leaf;
    struct stat now;
    AUTO_FD int parent = beneath_parent(step->root->fd, step->spare, &leaf);
    if (parent < 0 || fstatat(parent, leaf, &now, AT_SYMLINK_NOFOLLOW) != 0)
        return false;
    if (S_ISDIR(step->seen.st_mode))
        return is_empty(parent, leaf);
    struct timespec before = status_modified(&step->seen);
    struct timespec after = status_modified(&now);
    return now.st_ino == step->seen.st_ino && now.st_size == step->seen.st_size && before.tv_sec == after.tv_sec &&
           before.tv_nsec == after.tv_nsec;
}

static bool take(struct step *step, struct error *err)
{
    step->taken = apply(step, true);
    if (!step->taken && errno != EEXIST && errno != ENOENT && errno != ELOOP)
        return error_errno(err, "cannot change %s", step->path);
    if (step->taken && ((step->kind != STEP_WITHDRAW && step->kind != STEP_SWAP) || moved_what_was_seen(step)))
        return true;
    if (step->taken && S_ISDIR(step->seen.st_mode))
        return error_set(err, ERROR_STALE, "the folder %s is not empty", step->path);
    return error_set(err, ERROR_STALE, "%s changed while it was being written; read it again", step->path);
}

static void clear_spare(const struct step *step)
{
    const char *leaf;
    AUTO_FD int parent = step->spare ? beneath_parent(step->root->fd, step->spare, &leaf) : -1;
    if (parent >= 0 && unlinkat(parent, leaf, 0) != 0)
        (void)unlinkat(parent, leaf, AT_REMOVEDIR);
}

void steps_abandon(const struct steps *steps)
{
    for (size_t i = 0; i < steps->count; i++)
        if (!steps->items[i].taken)
            clear_spare(&steps->items[i]);
}

static void roll_back(struct steps *steps, struct error *err)
{
    for (size_t i = steps->count; i-- > 0;) {
        struct step *step = &steps->items[i];
        if (!step->taken || apply(step, false))
            step->taken = false;
        else if (step->kind == STEP_WITHDRAW || step->kind == STEP_SWAP)
            error_format_prefix(err, "%s could not be put back, and its old content is in %s", step->path, step->spare);
        else
            error_format_prefix(err, "the change to %s could not be taken back", step->path);
    }
    steps_abandon(steps);
}

bool steps_commit(struct steps *steps, struct error *err)
{
    for (size_t i = 0; i < steps->count; i++) {
        if (!take(&steps->items[i], err)) {
            roll_back(steps, err);
            return false;
        }
    }
    for (size_t i = 0; i < steps->count; i++)
        if (steps->items[i].kind != STEP_PLACE)
            clear_spare(&steps->items[i]);
    return true;
}

#include "sandbox/helper/linux/rebuild.h"

#include "core/os/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

/* Both bound the number of open descriptors. Further hard links become copies, as they do on any write. */
enum { MAX_DEPTH = 128, MAX_LINKED = 512, MAX_NAME_TRIES = 100, NAME_SIZE = 48 };

/* Copying a file up parts it from its other names, so those are made anew. */
struct linked {
    size_t count;
    struct {
        dev_t device;
        ino_t inode;
        int copy;
    } files[MAX_LINKED];
};

static bool replace_folder(struct linked *linked, int parent, const char *name, int depth);

static int open_folder(int parent, const char *name)
{
    return openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
}

static enum rebuilt rebuild_survey(int parent, const char *name, int depth)
{
    struct statx status;
    if (statx(parent, name, AT_SYMLINK_NOFOLLOW, STATX_TYPE, &status) != 0 || depth > MAX_DEPTH)
        return REBUILT_FAILED;
    if (status.stx_attributes & STATX_ATTR_MOUNT_ROOT)
        return REBUILT_HOLDS_MOUNT;
    if (!S_ISDIR(status.stx_mode))
        return REBUILT_MOVABLE;
    AUTO_FD int folder = open_folder(parent, name);
    AUTO_STRINGS struct strings names = {0};
    enum rebuilt result = folder >= 0 && fd_list(&names, folder, name, NULL) ? REBUILT_MOVABLE : REBUILT_FAILED;
    for (size_t i = 0; result == REBUILT_MOVABLE && i < names.count; i++)
        result = rebuild_survey(folder, names.items[i], depth + 1);
    return result;
}

/* Returns the new, empty folder, or -1. */
static int make_spare(char name[NAME_SIZE], int parent)
{
    for (int i = 0; i < MAX_NAME_TRIES; i++) {
        (void)snprintf(name, NAME_SIZE, ".holdfast-rename-%d", i);
        if (mkdirat(parent, name, S_IRWXU) == 0)
            return open_folder(parent, name);
        if (errno != EEXIST)
            break;
    }
    return -1;
}

/* Asks by a rename that cannot succeed: the overlay objects to the source before it finds the target occupied. */
static bool is_stuck(int parent, const char *name)
{
    char spare_name[NAME_SIZE];
    AUTO_FD int spare = make_spare(spare_name, parent);
    if (spare < 0)
        return false;
    bool stuck =
        mkdirat(spare, "occupant", S_IRWXU) == 0 && renameat(parent, name, parent, spare_name) != 0 && errno == EXDEV;
    (void)unlinkat(spare, "occupant", AT_REMOVEDIR);
    (void)unlinkat(parent, spare_name, AT_REMOVEDIR);
    return stuck;
}

static bool move_file(struct linked *linked, int from, int to, const char *name, const struct stat *status)
{
    for (size_t i = 0; status->st_nlink > 1 && i < linked->count; i++) {
        if (linked->files[i].device != status->st_dev || linked->files[i].inode != status->st_ino)
            continue;
        AUTO_FREE char *copy = string_format("/proc/self/fd/%d", linked->files[i].copy);
        if (linkat(AT_FDCWD, copy, to, name, AT_SYMLINK_FOLLOW) == 0)
            return unlinkat(from, name, 0) == 0;
    }
    if (renameat(from, name, to, name) != 0)
        return false;
    if (status->st_nlink > 1 && S_ISREG(status->st_mode) && linked->count < MAX_LINKED) {
        linked->files[linked->count].device = status->st_dev;
        linked->files[linked->count].inode = status->st_ino;
        linked->files[linked->count++].copy = openat(to, name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
    }
    return true;
}

static bool move_entry(struct linked *linked, int from, int to, const char *name, int depth)
{
    struct stat status;
    if (fstatat(from, name, &status, AT_SYMLINK_NOFOLLOW) != 0)
        return false;
    if (!S_ISDIR(status.st_mode))
        return move_file(linked, from, to, name, &status);
    /* A folder must be writable to get another parent. */
    bool read_only = !(status.st_mode & S_IWUSR);
    if (read_only && fchmodat(from, name, status.st_mode | S_IWUSR, AT_SYMLINK_NOFOLLOW) != 0)
        return false;
    bool moved = renameat(from, name, to, name) == 0 ||
                 (errno == EXDEV && replace_folder(linked, from, name, depth + 1) && !renameat(from, name, to, name));
    if (read_only)
        (void)!fchmodat(moved ? to : from, name, status.st_mode, AT_SYMLINK_NOFOLLOW);
    return moved;
}

static bool move_entries(struct linked *linked, int from, int to, int depth)
{
    AUTO_STRINGS struct strings names = {0};
    bool moved = fd_list(&names, from, "a folder", NULL);
    for (size_t i = 0; moved && i < names.count; i++)
        moved = move_entry(linked, from, to, names.items[i], depth);
    return moved;
}

static bool replace_folder(struct linked *linked, int parent, const char *name, int depth)
{
    AUTO_FD int old = open_folder(parent, name);
    struct stat status;
    char spare_name[NAME_SIZE];
    if (depth > MAX_DEPTH || old < 0 || fstat(old, &status) != 0)
        return false;
    AUTO_FD int spare = make_spare(spare_name, parent);
    if (spare < 0)
        return false;
    bool replaced = fchmod(old, status.st_mode | S_IRWXU) == 0 && move_entries(linked, old, spare, depth) &&
                    renameat(parent, spare_name, parent, name) == 0;
    if (!replaced && move_entries(linked, spare, old, depth))
        (void)unlinkat(parent, spare_name, AT_REMOVEDIR);
    (void)fchmod(replaced ? spare : old, status.st_mode);
    (void)futimens(replaced ? spare : old, (struct timespec[]){status.st_atim, status.st_mtim});
    return replaced;
}

enum rebuilt rebuild_folder(int parent, const char *name)
{
    if (!is_stuck(parent, name))
        return REBUILT_MOVABLE;
    enum rebuilt result = rebuild_survey(parent, name, 0);
    struct linked linked = {0};
    if (result == REBUILT_MOVABLE && !replace_folder(&linked, parent, name, 0))
        result = REBUILT_FAILED;
    for (size_t i = 0; i < linked.count; i++)
        fd_close(&linked.files[i].copy);
    return result;
}

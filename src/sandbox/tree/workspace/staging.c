#include "sandbox/tree/workspace/staging.h"

#include "core/os/file.h"
#include "sandbox/tree/workspace/attributes.h"
#include "sandbox/tree/workspace/beneath.h"
#include "sandbox/tree/workspace/roots.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define GIT_STAGING "holdfast-staging"

/* A new folder is synced into its parent, because it will hold the only name of some old content. */
static int staging_make_folder(int parent, const char *leaf)
{
    int fd = beneath_open(parent, leaf, O_DIRECTORY);
    if (fd >= 0 || mkdirat(parent, leaf, 0700) != 0 || (fsync(parent) != 0 && errno != EINVAL))
        return fd;
    return beneath_open(parent, leaf, O_DIRECTORY);
}

/* Takes `folder`. A landing journal needs a path with no link in it. */
static bool staging_try(struct staging *staging, int folder, const char *path, int work_tree)
{
    AUTO_FD int fd = folder;
    if (fd < 0 || !path || !beneath_can_exchange(fd, work_tree) || faccessat(fd, ".", W_OK | X_OK, 0) != 0)
        return false;
    staging->path = string_copy(path);
    staging->fd = fd_take(&fd);
    return true;
}

static bool staging_try_preferred(struct staging *staging, const char *preferred, int work_tree)
{
    AUTO_FREE char *real = realpath(preferred, NULL);
    return staging_try(staging, open(preferred, O_RDONLY | O_DIRECTORY | O_CLOEXEC), real, work_tree);
}

static bool staging_would_be_changed(const struct changes *changes)
{
    for (size_t i = 0; i < changes->count; i++) {
        struct view name = view_of(changes->items[i].place.name);
        if (view_is_caseless(name, ".git") ||
            view_is_caseless(view_slice(name, 0, strlen(".git/" GIT_STAGING)), ".git/" GIT_STAGING))
            return true;
    }
    return false;
}

void staging_open(struct staging *staging, const char *preferred, const struct layout *layout,
                  const struct changes *changes)
{
    const struct root *work_tree = &layout->roots[0];
    if (!preferred || staging_try_preferred(staging, preferred, work_tree->fd) || !layout->repository ||
        staging_would_be_changed(changes))
        return;
    const struct root *holder = layout->root_count > 1 ? &layout->roots[1] : work_tree;
    const char *below = holder == work_tree ? ".git" : "";
    AUTO_FREE char *git_path = path_join(holder->path, below);
    AUTO_FREE char *path = path_join(git_path, GIT_STAGING);
    AUTO_FD int git = beneath_open(holder->fd, below, O_DIRECTORY);
    staging->in_git = git >= 0 && beneath_can_exchange(git, work_tree->fd) &&
                      staging_try(staging, staging_make_folder(git, GIT_STAGING), path, work_tree->fd);
}

bool staging_adopt(struct staging *staging, char *path, struct error *err)
{
    AUTO_FD int top = open("/", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    *staging = (struct staging){.path = path,
                                .fd = beneath_open(top, path + 1, O_DIRECTORY),
                                .in_git = view_ends(view_of(path), "/" GIT_STAGING)};
    return staging->fd >= 0 || errno == ENOENT || error_errno(err, "cannot open %s", path);
}

void staging_close(struct staging *staging)
{
    if (staging->path)
        fd_close(&staging->fd);
    free(staging->path);
    map_free(&staging->stand_ins, free);
    *staging = (struct staging){0};
}

/* A folder's attributes but for its owner, which nothing inherits. NULL if they cannot be read. */
static char *staging_read_inherited(int folder)
{
    AUTO_FREE char *attributes = attributes_read(folder);
    if (!attributes)
        return NULL;
    return string_copy(*attributes ? strchr(attributes, ':') : ":::");
}

static bool staging_hands_down(int folder, const char *inherited)
{
    AUTO_FREE char *found = staging_read_inherited(folder);
    return string_equal(found, inherited);
}

/* The permission bits are part of an access list, so they are copied too. The staging folder keeps others out. */
static char *staging_make_stand_in(const struct staging *staging, int original, const char *inherited, uint64_t token)
{
    if (staging_hands_down(staging->fd, inherited))
        return string_copy("");
    AUTO_FREE char *name = string_format("%016" PRIx64 "-%zu", token, staging->stand_ins.count);
    AUTO_FD int fd = staging_make_folder(staging->fd, name);
    struct stat status;
    bool alike = fd >= 0 && fstat(original, &status) == 0 && attributes_write(fd, inherited) &&
                 fchmod(fd, (status.st_mode & 03777) | S_IRWXU) == 0 && staging_hands_down(fd, inherited);
    return alike ? string_copy(name) : NULL;
}

const char *staging_find_stand_in(struct staging *staging, int folder, uint64_t token)
{
    if (!staging->path || folder < 0 || !beneath_can_exchange(staging->fd, folder))
        return NULL;
    AUTO_FREE char *inherited = staging_read_inherited(folder);
    if (!inherited)
        return NULL;
    if (!map_has(&staging->stand_ins, view_of(inherited))) {
        char *name = staging_make_stand_in(staging, folder, inherited, token);
        *map_slot(&staging->stand_ins, view_of(inherited)) = name;
    }
    return map_get(&staging->stand_ins, view_of(inherited));
}

void staging_tidy(const struct staging *staging, uint64_t token)
{
    AUTO_FREE char *prefix = string_format("%016" PRIx64 "-", token);
    AUTO_STRINGS struct strings names = {0};
    if (!staging->path || staging->fd < 0 || !fd_list(&names, staging->fd, staging->path, NULL))
        return;
    for (size_t i = 0; i < names.count; i++)
        if (string_starts(names.items[i], prefix))
            (void)unlinkat(staging->fd, names.items[i], AT_REMOVEDIR);
    AUTO_FD int git = staging->in_git ? openat(staging->fd, "..", O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
    if (git >= 0)
        (void)unlinkat(git, GIT_STAGING, AT_REMOVEDIR);
}

#include "sandbox/tree/repository/gathering.h"

#include "core/os/file.h"
#include "sandbox/tree/harvest/harvest.h"
#include "sandbox/tree/repository/copy.h"
#include "sandbox/tree/workspace/beneath.h"
#include "sandbox/tree/workspace/roots.h"
#include "sandbox/tree/workspace/stack.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

enum { MAX_DEPTH = 30 };
#define MAX_STATE_FILE MIB(256)

struct gathering {
    const struct site *site;
    const char *end;
    const char *incoming;
    int known[2]; /* the real directory and the shown one, which have the objects that are not new */
    struct strings *left_out;
    size_t entries;
    uint64_t bytes;
    struct error *err;
};

enum gathering_fate gathering_fate_of(int upper, const struct site *site)
{
    AUTO_FD int folder = beneath_open(upper, "", O_DIRECTORY);
    struct view rest = view_of(site->relative);
    bool replaced = false;
    for (struct view part; view_split(&rest, '/', &part);) {
        AUTO_FREE char *leaf = view_copy(part);
        struct stat status;
        bool opaque = false;
        if (fstatat(folder, leaf, &status, AT_SYMLINK_NOFOLLOW) != 0)
            return replaced ? GATHERING_REMOVED : GATHERING_UNTOUCHED;
        if (!S_ISDIR(status.st_mode))
            return GATHERING_REMOVED;
        int inner = beneath_open(folder, leaf, O_DIRECTORY);
        fd_close(&folder);
        folder = inner;
        /* A folder that cannot be opened fails when it is read. */
        if (folder < 0)
            return GATHERING_CHANGED;
        replaced |= stack_read_opaque(&opaque, folder) && opaque;
    }
    return replaced ? GATHERING_REPLACED : GATHERING_CHANGED;
}

/* A file with a second name may also be one of the work tree's, which will be changed later. The layer keeps its own,
 * since a job's may have to be harvested again. */
static bool gathering_take_object(const struct gathering *gathering, int folder, const char *leaf, const char *name,
                                  const struct stat *status)
{
    for (size_t i = 0; i < COUNT_OF(gathering->known); i++)
        if (gathering->known[i] >= 0 && faccessat(gathering->known[i], name, F_OK, 0) == 0)
            return true;
    AUTO_FREE char *path = path_join(gathering->incoming, name);
    AUTO_FREE char *parent = view_copy((struct view){path, path_parent_length(view_of(path))});
    return folder_create(parent, gathering->err) &&
           ((status->st_nlink == 1 && linkat(folder, leaf, AT_FDCWD, path, 0) == 0 && chmod(path, 0444) == 0) ||
            copy_file(path, folder, leaf, gathering->err));
}

static bool gathering_redirects(const struct site *site, const char *name)
{
    const char *local = path_below(name, site->own);
    return string_equal(name, "commondir") || string_equal(local, "commondir") || string_equal(local, "gitdir") ||
           (string_starts(name, "objects/info/") && view_ends(view_of(name), "alternates"));
}

static bool gathering_visit_folder(struct gathering *gathering, int folder, const char *prefix);

/* NOLINTNEXTLINE(misc-no-recursion): the depth is capped */
static bool gathering_enter(struct gathering *gathering, int parent, const char *leaf, const char *name, bool copied)
{
    AUTO_FREE char *path = copy_locate(gathering->end, COPY_TRUSTED, name);
    AUTO_FD int folder = beneath_open(parent, leaf, O_DIRECTORY);
    struct stat status;
    bool opaque = false;
    if (folder < 0 || !stack_read_opaque(&opaque, folder))
        return error_errno(gathering->err, "cannot open %s/%.200s", gathering->site->name, name);
    bool in_the_way = lstat(path, &status) == 0 && (opaque || !S_ISDIR(status.st_mode));
    return (!copied ||
            ((!in_the_way || tree_remove(AT_FDCWD, path, gathering->err)) && folder_create(path, gathering->err))) &&
           gathering_visit_folder(gathering, folder, name);
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static bool gathering_visit(struct gathering *gathering, int folder, const char *leaf, const char *name)
{
    const struct site *site = gathering->site;
    struct stat status;
    if (fstatat(folder, leaf, &status, AT_SYMLINK_NOFOLLOW) != 0)
        return error_errno(gathering->err, "cannot examine %s/%.200s", site->name, name);
    enum copy_part part = copy_part_of(site, name, S_ISDIR(status.st_mode));
    bool copied = part == COPY_STATE || part == COPY_OTHER || string_equal(name, "lfs");
    gathering->bytes += S_ISREG(status.st_mode) ? (uint64_t)status.st_size : 0;
    if (++gathering->entries > HARVEST_MAX_ENTRIES || gathering->bytes > (uint64_t)HARVEST_MAX_GIB << 30 ||
        view_count_byte(view_of(name), '/') > MAX_DEPTH || (copied && (uint64_t)status.st_size > MAX_STATE_FILE))
        return error_set(gathering->err, ERROR_LIMIT, "with %.200s, the command has written too much to %s", name,
                         site->name);
    AUTO_FREE char *path = copy_locate(gathering->end, COPY_TRUSTED, name);
    bool gone = stack_is_whiteout(&status);
    if (gathering_redirects(site, name))
        return error_set(gathering->err, ERROR_DENIED,
                         "the command would change %s/%s, which tells git where the repository's data is; do that "
                         "outside the sandbox",
                         site->name, name);
    if (!(gone || S_ISDIR(status.st_mode) || S_ISREG(status.st_mode))) {
        strings_take(gathering->left_out, path_join(site->name, name));
        return true;
    }
    if (gone)
        return !copied || tree_remove(AT_FDCWD, path, gathering->err);
    if (S_ISDIR(status.st_mode))
        return (part == COPY_NOTHING && !string_equal(name, "objects/info")) ||
               gathering_enter(gathering, folder, leaf, name, copied);
    if (part == COPY_OBJECT)
        return gathering_take_object(gathering, folder, leaf, name, &status);
    return !copied || (tree_remove(AT_FDCWD, path, gathering->err) && copy_file(path, folder, leaf, gathering->err));
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static bool gathering_visit_folder(struct gathering *gathering, int folder, const char *prefix)
{
    AUTO_STRINGS struct strings leaves = {0};
    if (!fd_list(&leaves, folder, gathering->site->name, gathering->err))
        return false;
    for (size_t i = 0; i < leaves.count; i++) {
        AUTO_FREE char *name = path_join(prefix, leaves.items[i]);
        if (!gathering_visit(gathering, folder, leaves.items[i], name))
            return false;
    }
    return true;
}

bool gathering_read(const char *end, const char *incoming, struct strings *left_out, int upper, const struct site *site,
                    const char *shown, const struct layout *layout, struct error *err)
{
    AUTO_FD int folder = beneath_open(upper, site->relative, O_DIRECTORY);
    if (folder < 0)
        return error_errno(err, "cannot open %s", site->name);
    AUTO_FD int real = site_open(site, layout);
    AUTO_FD int layer = shown ? open(shown, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
    struct gathering gathering = {site, end, incoming, {real, layer}, left_out, .err = err};
    return folder_create(end, err) && gathering_visit_folder(&gathering, folder, "") &&
           copy_make_trusted(end, site, err);
}

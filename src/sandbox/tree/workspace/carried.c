#include "sandbox/tree/workspace/carried.h"

#include "core/os/file.h"
#include "sandbox/tree/workspace/node.h"

#include <errno.h>
#include <fcntl.h>

struct inspection {
    const struct step *step;
    struct strings others; /* relative to the folder */
    size_t unchanged;
};

/* It enters only folders that the changes name, so their depth bounds its own. */
static bool carried_inspect(struct inspection *inspection, int parent, const char *leaf, const char *relative)
{
    AUTO_FD int folder = beneath_open(parent, leaf, O_DIRECTORY);
    AUTO_STRINGS struct strings names = {0};
    if (folder < 0 || !fd_list(&names, folder, leaf, NULL))
        return false;
    for (size_t i = 0; i < names.count; i++) {
        AUTO_FREE char *inner = path_join(relative, names.items[i]);
        struct stat status;
        if (!map_has(&inspection->step->carried, view_of(inner))) {
            strings_add(&inspection->others, inner);
            continue;
        }
        if (fstatat(folder, names.items[i], &status, AT_SYMLINK_NOFOLLOW) != 0)
            return false;
        const struct stat *seen = map_get(&inspection->step->carried, view_of(inner));
        inspection->unchanged += seen && status_identity(seen) == status_identity(&status);
        if (S_ISDIR(status.st_mode) && !carried_inspect(inspection, folder, names.items[i], inner))
            return false;
    }
    return true;
}

static bool carried_inspect_at(struct inspection *inspection, const char *name)
{
    const char *leaf;
    AUTO_FD int parent = step_parent(inspection->step, name, &leaf);
    return parent >= 0 && carried_inspect(inspection, parent, leaf, "");
}

static void carried_free_inspection(struct inspection *inspection)
{
    strings_free(&inspection->others);
}

bool carried_is_as_seen(const struct step *step)
{
    CLEANUP(carried_free_inspection) struct inspection inspection = {.step = step};
    return carried_inspect_at(&inspection, step->spare) && !inspection.others.count &&
           inspection.unchanged == step->carried.count;
}

/* Makes the folder `relative` below the step's path, and those above it, no more open than those below `name`. */
static bool carried_make_folders(const struct step *step, const char *name, struct view relative)
{
    if (relative.len && !carried_make_folders(step, name, (struct view){relative.data, path_parent_length(relative)}))
        return false;
    AUTO_FREE char *inner = view_copy(relative);
    AUTO_FREE char *original = path_join(name, inner);
    AUTO_FREE char *path = path_join(step->path, inner);
    struct stat status;
    const char *leaf;
    AUTO_FD int parent = step_parent(step, path, &leaf);
    return parent >= 0 && step_look(step, original, &status) &&
           (mkdirat(parent, leaf, (status.st_mode & 0777) | S_IRWXU) == 0 || errno == EEXIST);
}

bool carried_put_out_others(const struct step *step, const char *name, struct strings *paths)
{
    CLEANUP(carried_free_inspection) struct inspection inspection = {.step = step};
    if (!carried_inspect_at(&inspection, name))
        return false;
    for (size_t i = 0; i < inspection.others.count; i++) {
        struct view relative = view_of(inspection.others.items[i]);
        AUTO_FREE char *from = path_join(name, relative.data);
        AUTO_FREE char *to = path_join(step->path, relative.data);
        if (!carried_make_folders(step, name, (struct view){relative.data, path_parent_length(relative)}) ||
            !step_rename(step, from, to, RENAME_TO_VACANT))
            return false;
        strings_add(paths, to);
    }
    return true;
}

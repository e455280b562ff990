#include "sandbox/tree/masks/reserve.h"

#include "core/os/file.h"
#include "sandbox/plan/route.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

static bool reserve_folder(int root, const char *name, struct error *err)
{
    AUTO_FD int folder = -1;
    struct view rest = view_of(name);
    for (struct view piece; view_split(&rest, '/', &piece);) {
        AUTO_FREE char *component = view_copy(piece);
        AUTO_FD int owned = fd_take(&folder);
        int parent = owned < 0 ? root : owned;
        if (mkdirat(parent, component, 0777) == 0 || errno == EEXIST)
            folder = openat(parent, component, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
        if (folder < 0)
            return error_errno(err, "cannot use %s as a folder", name);
    }
    return true;
}

static bool reserve_is_written(const char *path, const struct layout *layout, const struct launch *launch)
{
    for (size_t i = 0; launch->writable && i < launch->writable->count; i++) {
        AUTO_FREE char *folder = route_join(layout->roots[0].path, launch->writable->items[i]);
        if (path_within(path, folder))
            return true;
    }
    return launch->access == ACCESS_DIRECT;
}

/* A mount cannot keep a missing name from being created. An empty folder can stand there; an empty file would be read.
 */
static bool reserve_absent_paths(const struct layout *layout, const struct path_rules *rules,
                                 const struct launch *launch, struct error *err)
{
    const struct strings *files = &rules->absent_files;
    const struct strings *folders = &rules->absent_folders;
    for (size_t i = 0; i < files->count; i++)
        if (reserve_is_written(files->items[i], layout, launch) && access(files->items[i], F_OK) != 0)
            return error_set(err, ERROR_NO_SANDBOX,
                             "Holdfast's config or a link in its folders leads to %s, which is missing, so a command "
                             "could create it; create it yourself, or remove what leads there",
                             files->items[i]);
    for (size_t i = 0; i < folders->count; i++)
        if (reserve_is_written(folders->items[i], layout, launch) && !folder_create(folders->items[i], err))
            return false;
    return true;
}

bool reserve_folders(const struct layout *layout, const struct path_rules *rules, const struct launch *launch,
                     struct error *err)
{
    for (size_t i = 0; launch->writable && i < launch->writable->count; i++)
        if (!reserve_folder(layout->roots[0].fd, launch->writable->items[i], err))
            return false;
    return reserve_absent_paths(layout, rules, launch, err);
}

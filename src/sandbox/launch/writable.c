#include "sandbox/launch/writable.h"

#include "core/os/file.h"
#include "sandbox/plan/route.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

static size_t count_of(const struct launch *launch)
{
    return launch->writable ? launch->writable->count : 0;
}

bool writable_is_direct(const struct launch *launch)
{
    return launch->access == ACCESS_DIRECT || count_of(launch) > 0;
}

static bool make_folder(int root, const char *name, struct error *err)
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

bool writable_prepare(const struct layout *layout, const struct launch *launch, struct error *err)
{
    for (size_t i = 0; i < count_of(launch); i++)
        if (!make_folder(layout->roots[0].fd, launch->writable->items[i], err))
            return false;
    return true;
}

void writable_plan(struct plan *plan, const struct layout *layout, const struct launch *launch)
{
    for (size_t i = 0; i < count_of(launch); i++) {
        AUTO_FREE char *path = route_join(layout->roots[0].path, launch->writable->items[i]);
        plan_add(plan, STEP_WRITE, path, path);
    }
}

bool writable_is_granted(const struct layout *layout, const struct launch *launch, const char *path)
{
    for (size_t i = 0; i < count_of(launch); i++) {
        AUTO_FREE char *folder = route_join(layout->roots[0].path, launch->writable->items[i]);
        if (string_equal(folder, path))
            return true;
    }
    return false;
}

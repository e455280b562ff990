#include "sandbox/plan/writable.h"

#include "sandbox/plan/route.h"

static size_t writable_count(const struct launch *launch)
{
    return launch->writable ? launch->writable->count : 0;
}

bool writable_is_direct(const struct launch *launch)
{
    return launch->access == ACCESS_DIRECT || writable_count(launch) > 0;
}

void writable_plan(struct plan *plan, const struct layout *layout, const struct launch *launch)
{
    for (size_t i = 0; i < writable_count(launch); i++) {
        AUTO_FREE char *path = route_join(layout->roots[0].path, launch->writable->items[i]);
        plan_add(plan, STEP_WRITE, path, path);
    }
}

bool writable_is_granted(const struct layout *layout, const struct launch *launch, const char *path)
{
    for (size_t i = 0; i < writable_count(launch); i++) {
        AUTO_FREE char *folder = route_join(layout->roots[0].path, launch->writable->items[i]);
        if (string_equal(folder, path))
            return true;
    }
    return false;
}

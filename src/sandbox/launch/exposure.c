#include "sandbox/launch/exposure.h"

#include "core/os/file.h"
#include "sandbox/launch/shields.h"
#include "sandbox/plan/route.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { MAX_HELD = 64 };

/* What a mount lies on. An inode's number is used again once it is free, so the file is held open. Where it is not,
 * any change counts. */
struct footing {
    int held;
    struct stat status;
};

static void plan_shields(struct plan *plan, const struct exposure *exposure, const struct planner *planner)
{
    const struct launch launch = {.access = exposure->access, .writable = &exposure->writable};
    shields_plan(plan, &planner->listing, planner->setup->layout, &launch);
}

static void remember(struct map *footings, const char *path, size_t *held)
{
    struct stat status;
    if (map_has(footings, view_of(path)) || lstat(path, &status) != 0)
        return;
    struct footing *footing = memory_new(1, sizeof *footing);
    *footing = (struct footing){-1, status};
    if ((S_ISREG(status.st_mode) || S_ISDIR(status.st_mode)) && (*held)++ < MAX_HELD)
        footing->held = open(path, O_RDONLY | O_NONBLOCK | O_NOFOLLOW | O_CLOEXEC);
    *map_slot(footings, view_of(path)) = footing;
}

void exposure_begin(struct exposure *exposure, const struct planner *planner, const struct launch *launch)
{
    AUTO_PLAN struct plan plan = {0};
    size_t held = 0;
    exposure->watched = true;
    exposure->access = launch->access;
    if (launch->writable)
        strings_extend(&exposure->writable, launch->writable);
    for (size_t i = 0; i < exposure->writable.count; i++) {
        AUTO_FREE char *path = route_join(planner->setup->layout->roots[0].path, exposure->writable.items[i]);
        remember(&exposure->folders, path, &held);
    }
    plan_shields(&plan, exposure, planner);
    for (size_t i = 0; i < plan.step_count; i++)
        if (plan.steps[i].kind != STEP_PIN)
            remember(&exposure->shields, plan.steps[i].path, &held);
}

static bool is_same(const struct footing *footing, const struct stat *now)
{
    return footing && now->st_dev == footing->status.st_dev && now->st_ino == footing->status.st_ino &&
           (footing->held >= 0 || now->st_ctime == footing->status.st_ctime);
}

static bool lacks_shield(const struct exposure *exposure, const char *path)
{
    struct stat now;
    return lstat(path, &now) == 0 ? !is_same(map_get(&exposure->shields, view_of(path)), &now) : errno != ENOENT;
}

char *exposure_find(const struct exposure *exposure, struct planner *planner)
{
    const struct sandbox_setup *setup = planner->setup;
    const char *top = setup->layout->roots[0].path;
    AUTO_PLAN struct plan plan = {0};
    struct error err;
    if (!exposure->watched)
        return NULL;
    if (!planner_refresh(planner, REFRESH_NAMES, &err))
        return string_format("(unknown: %s)", err.message);
    plan_shields(&plan, exposure, planner);
    for (size_t i = 0; i < plan.step_count; i++) {
        const char *path = plan.steps[i].path;
        if (plan.steps[i].kind != STEP_PIN && lacks_shield(exposure, path))
            return string_copy(path_within(path, top) ? path + strlen(top) + 1 : path);
    }
    return NULL;
}

const char *exposure_lost_folder(const struct exposure *exposure, const struct layout *layout)
{
    for (size_t i = 0; i < exposure->writable.count; i++) {
        AUTO_FREE char *path = route_join(layout->roots[0].path, exposure->writable.items[i]);
        struct stat now;
        if (lstat(path, &now) != 0 || !is_same(map_get(&exposure->folders, view_of(path)), &now))
            return exposure->writable.items[i];
    }
    return NULL;
}

static void footing_free(void *value)
{
    struct footing *footing = value;
    fd_close(&footing->held);
    free(footing);
}

void exposure_free(struct exposure *exposure)
{
    strings_free(&exposure->writable);
    map_free(&exposure->shields, footing_free);
    map_free(&exposure->folders, footing_free);
}

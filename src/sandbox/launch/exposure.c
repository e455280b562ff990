#include "sandbox/launch/exposure.h"

#include "core/os/file.h"
#include "sandbox/launch/route.h"
#include "sandbox/launch/shields.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { MAX_HELD = 64 };

/* An inode's number is used again once it is free, so the file is held open. Where it is not, any change counts. */
struct shield {
    int held;
    struct stat status;
};

static void plan_shields(struct plan *plan, const struct exposure *exposure, const struct planner *planner)
{
    const struct launch launch = {.access = exposure->access, .writable = &exposure->writable};
    shields_plan(plan, &planner->listing, planner->setup->layout, &launch);
}

void exposure_begin(struct exposure *exposure, const struct planner *planner, const struct launch *launch)
{
    AUTO_PLAN struct plan plan = {0};
    exposure->watched = true;
    exposure->access = launch->access;
    if (launch->writable)
        strings_extend(&exposure->writable, launch->writable);
    plan_shields(&plan, exposure, planner);
    for (size_t i = 0, held = 0; i < plan.step_count; i++) {
        const char *path = plan.steps[i].path;
        struct shield shield = {.held = -1};
        if (plan.steps[i].kind == STEP_PIN || map_has(&exposure->shields, view_of(path)) ||
            lstat(path, &shield.status) != 0)
            continue;
        if ((S_ISREG(shield.status.st_mode) || S_ISDIR(shield.status.st_mode)) && held++ < MAX_HELD)
            shield.held = open(path, O_RDONLY | O_NONBLOCK | O_NOFOLLOW | O_CLOEXEC);
        struct shield *kept = memory_new(1, sizeof *kept);
        *kept = shield;
        *map_slot(&exposure->shields, view_of(path)) = kept;
    }
}

static bool still_stands(const struct shield *shield, const char *path)
{
    struct stat now;
    if (lstat(path, &now) != 0)
        return errno == ENOENT;
    if (!shield)
        return false;
    const struct stat *then = &shield->status;
    return now.st_dev == then->st_dev && now.st_ino == then->st_ino &&
           (shield->held >= 0 || now.st_ctime == then->st_ctime);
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
        if (plan.steps[i].kind != STEP_PIN && !still_stands(map_get(&exposure->shields, view_of(path)), path))
            return string_copy(route_within(path, top) ? path + strlen(top) + 1 : path);
    }
    return NULL;
}

static void shield_free(void *value)
{
    struct shield *shield = value;
    fd_close(&shield->held);
    free(shield);
}

void exposure_free(struct exposure *exposure)
{
    strings_free(&exposure->writable);
    map_free(&exposure->shields, shield_free);
}

#include "sandbox/helper/linux/overlays.h"

#include "core/os/file.h"
#include "sandbox/helper/linux/mounts.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mount.h>

static const char *overlays_find_lower(const struct plan *plan, const char *path)
{
    for (const struct step *step = plan->steps; step < plan->steps + plan->step_count; step++)
        if (step->kind == STEP_LOWER && string_equal(step->path, path))
            return step->value;
    return NULL;
}

/* Descriptors stand for the folders, whose names may hold commas and colons. Without `volatile`, leaving the sandbox
 * waits until the whole file system is synced. Without `index=off`, a hard link's copy could lie in the work folder.
 * Without `xino=off`, the kernel allows no change to a lower folder between two mounts. */
static bool mount_overlay(const struct plan *plan, const struct step *step, struct error *err)
{
    AUTO_FD int lower = mounts_open_exactly(step->path, O_PATH | O_DIRECTORY);
    AUTO_FD int layer = mounts_open_exactly(step->value, O_PATH | O_DIRECTORY);
    if (lower < 0 || layer < 0)
        return error_errno(err, "cannot open %s", lower < 0 ? step->path : step->value);
    const char *draft = overlays_find_lower(plan, step->path);
    AUTO_FD int between = draft ? mounts_open_exactly(draft, O_PATH | O_DIRECTORY) : -1;
    if (draft && between < 0)
        return error_errno(err, "cannot open %s", draft);
    AUTO_FREE char *above = draft ? string_format("/proc/self/fd/%d:", between) : string_copy("");
    AUTO_FREE char *options =
        string_format("lowerdir=%s/proc/self/fd/%d,upperdir=/proc/self/fd/%d/" PLAN_LAYER_UPPER
                      ",workdir=/proc/self/fd/%d/" PLAN_LAYER_WORK ",userxattr,volatile,index=off,xino=off",
                      above, lower, layer, layer);
    return mount("holdfast", step->value, "overlay", MS_NOSUID | MS_NODEV, options) == 0 ||
           error_errno(err, "cannot mount an overlay on %s", step->path);
}

static bool mount_all(const struct plan *plan, bool joined, struct error *err)
{
    for (const struct step *step = plan->steps; step < plan->steps + plan->step_count; step++) {
        if (step->kind != STEP_OVERLAY && step->kind != STEP_OVERLAY_UNSEEN)
            continue;
        if (!joined)
            return error_set(err, ERROR_NO_SANDBOX, "this system lets holdfast-sandbox mount nothing");
        if (!mount_overlay(plan, step, err))
            return false;
    }
    return true;
}

bool overlays_mount(const struct plan *plan, bool joined, struct error *err)
{
    return mount_all(plan, joined, err) ||
           (plan->options[PLAN_OVERLAY_TRIAL] && dprintf(DESCRIPTOR_ERRORS, "%s", err->message) > 0);
}

char *overlays_locate(const struct plan *plan, const char *path)
{
    const struct step *deepest = NULL;
    for (size_t i = 0; i < plan->step_count && !step_is_mask(plan->steps[i].kind); i++)
        if (plan->steps[i].kind == STEP_OVERLAY && path_within(path, plan->steps[i].path))
            deepest = &plan->steps[i];
    return deepest ? string_format("%s/%s", deepest->value, path + strlen(deepest->path)) : string_copy(path);
}

#include "sandbox/helper/linux/overlays.h"

#include "core/os/file.h"
#include "sandbox/helper/linux/mounts.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mount.h>

enum { MAX_LOWERS = 2 };

/* The layers between a command's own and the host's folder, topmost first. */
struct lowers {
    int folders[MAX_LOWERS];
    size_t count;
    struct buf option;
};

static void lowers_free(struct lowers *lowers)
{
    for (size_t i = 0; i < lowers->count; i++)
        fd_close(&lowers->folders[i]);
    buf_free(&lowers->option);
}

static bool overlays_open_lowers(struct lowers *lowers, const struct plan *plan, const char *path, struct error *err)
{
    for (const struct step *step = plan->steps; step != END_OF(plan->steps, plan->step_count); step++) {
        if (step->kind != STEP_LOWER || !string_equal(step->path, path))
            continue;
        if (lowers->count == MAX_LOWERS)
            return error_set(err, ERROR_INVALID, "the overlay on %s has too many layers", path);
        int folder = lowers->folders[lowers->count++] = mounts_open_exactly(step->value, O_PATH | O_DIRECTORY);
        if (folder < 0)
            return error_errno(err, "cannot open %s", step->value);
        buf_format(&lowers->option, "/proc/self/fd/%d:", folder);
    }
    return true;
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
    CLEANUP(lowers_free) struct lowers between = {0};
    if (!overlays_open_lowers(&between, plan, step->path, err))
        return false;
    AUTO_FREE char *options =
        string_format("lowerdir=%s/proc/self/fd/%d,upperdir=/proc/self/fd/%d/" PLAN_LAYER_UPPER
                      ",workdir=/proc/self/fd/%d/" PLAN_LAYER_WORK ",userxattr,volatile,index=off,xino=off",
                      buf_string(&between.option), lower, layer, layer);
    return mount("holdfast", step->value, "overlay", MS_NOSUID | MS_NODEV, options) == 0 ||
           error_errno(err, "cannot mount an overlay on %s", step->path);
}

static bool mount_all(const struct plan *plan, bool joined, struct error *err)
{
    for (const struct step *step = plan->steps; step != END_OF(plan->steps, plan->step_count); step++) {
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

#include "sandbox/tree/masks/exposure.h"

#include "core/os/file.h"
#include "sandbox/tree/masks/masks.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { MAX_HELD = 64 };

/* What a mount lies on. An inode's number is used again once it is free, so the file is held open. Where it is not,
 * any change counts. */
struct held_inode {
    int held;
    struct stat status;
};

static void exposure_plan_masks(struct plan *plan, const struct exposure *exposure, const struct listing *listing,
                                const struct layout *layout)
{
    const struct launch launch = {.access = exposure->access};
    masks_plan(plan, listing, layout, &launch);
}

static void exposure_remember(struct map *inodes, const char *path, size_t *held)
{
    struct stat status;
    if (map_has(inodes, view_of(path)) || lstat(path, &status) != 0)
        return;
    struct held_inode *inode = memory_new(1, sizeof *inode);
    *inode = (struct held_inode){-1, status};
    if ((S_ISREG(status.st_mode) || S_ISDIR(status.st_mode)) && (*held)++ < MAX_HELD)
        inode->held = open(path, O_RDONLY | O_NONBLOCK | O_NOFOLLOW | O_CLOEXEC);
    *map_slot(inodes, view_of(path)) = inode;
}

void exposure_begin(struct exposure *exposure, const struct listing *listing, const struct layout *layout,
                    const struct launch *launch)
{
    AUTO_PLAN struct plan plan = {0};
    size_t held = 0;
    exposure->access = launch->access;
    exposure_plan_masks(&plan, exposure, listing, layout);
    for (size_t i = 0; i < plan.step_count; i++)
        if (plan.steps[i].kind != STEP_PIN)
            exposure_remember(&exposure->masks, plan.steps[i].path, &held);
}

static bool exposure_is_same(const struct held_inode *inode, const struct stat *now)
{
    return inode && now->st_dev == inode->status.st_dev && now->st_ino == inode->status.st_ino &&
           (inode->held >= 0 || now->st_ctime == inode->status.st_ctime);
}

static bool exposure_lacks_mask(const struct exposure *exposure, const char *path)
{
    if (exposure->mirror && !mirror_shares(exposure->mirror, path))
        return false;
    /* A real file that the draft covered got no mask. */
    if (exposure->mirror && mirror_has_shifted(exposure->mirror) && !map_has(exposure->applied, view_of(path)))
        return true;
    struct stat now;
    return lstat(path, &now) == 0 ? !exposure_is_same(map_get(&exposure->masks, view_of(path)), &now) : errno != ENOENT;
}

char *exposure_find(const struct exposure *exposure, const struct listing *listing, const struct layout *layout)
{
    const char *top = layout->roots[0].path;
    AUTO_PLAN struct plan plan = {0};
    exposure_plan_masks(&plan, exposure, listing, layout);
    for (size_t i = 0; i < plan.step_count; i++) {
        const char *path = plan.steps[i].path;
        if (plan.steps[i].kind != STEP_PIN && exposure_lacks_mask(exposure, path))
            return string_copy(path_within(path, top) ? path + strlen(top) + 1 : path);
    }
    return exposure->mirror ? mirror_find_unmasked(exposure->mirror, exposure->applied) : NULL;
}

static void exposure_free_inode(void *value)
{
    struct held_inode *inode = value;
    fd_close(&inode->held);
    free(inode);
}

void exposure_free(struct exposure *exposure)
{
    map_free(&exposure->masks, exposure_free_inode);
}

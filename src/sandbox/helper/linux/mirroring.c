#include "sandbox/helper/linux/mirroring.h"

#include "core/os/descriptor.h"
#include "sandbox/helper/linux/mounts.h"
#include "sandbox/helper/linux/overlays.h"

#include <fcntl.h>

static bool mirroring_bind(const char *from, const char *to)
{
    AUTO_FD int source = mounts_open_exactly(from, O_PATH);
    AUTO_FD int target = source < 0 ? -1 : mounts_open_exactly(to, O_PATH);
    return target >= 0 && mounts_bind(source, target, MOUNT_WRITE);
}

static bool mirroring_show(const struct plan *plan, const struct step *mirror, struct error *err)
{
    for (const struct step *step = plan->steps; step != END_OF(plan->steps, plan->step_count); step++) {
        const char *name = step->kind == STEP_SHARE ? path_below(step->path, mirror->path) : NULL;
        if (!name)
            continue;
        AUTO_FREE char *source = overlays_locate(plan, step->path);
        AUTO_FREE char *target = string_format("%s/%s", mirror->value, name);
        if (!mirroring_bind(source, target))
            return error_errno(err, "cannot show %s to the job", step->path);
    }
    AUTO_FREE char *overlay = overlays_locate(plan, mirror->path);
    return mirroring_bind(mirror->value, overlay) || error_errno(err, "cannot show %s to the job", mirror->path);
}

bool mirroring_apply(const struct plan *plan, struct error *err)
{
    for (const struct step *step = plan->steps; step != END_OF(plan->steps, plan->step_count); step++)
        if (step->kind == STEP_MIRROR)
            return mirroring_show(plan, step, err);
    return true;
}

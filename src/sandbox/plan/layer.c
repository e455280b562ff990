#include "sandbox/plan/layer.h"

#include "core/os/file.h"
#include "sandbox/plan/plan.h"
#include "sandbox/plan/route.h"
#include "sandbox/tree/workspace/beneath.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

bool layer_create(char **layer, const char *scratch, const char *lower, struct error *err)
{
    /* By its real path, since masks follow no link. */
    AUTO_FREE char *real = realpath(scratch, NULL);
    AUTO_FREE char *path = real ? route_join(real, "layer-XXXXXX") : NULL;
    if (!path || !mkdtemp(path))
        return error_errno(err, "cannot create a folder in %s", scratch);
    *layer = string_copy(path);
    struct stat status;
    if (stat(lower, &status) != 0)
        return error_errno(err, "cannot examine %s", lower);
    /* An overlay's top shows the upper folder's mode and time. */
    const struct timespec times[] = {{.tv_nsec = UTIME_OMIT}, status_modified(&status)};
    AUTO_FD int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0 || mkdirat(fd, PLAN_LAYER_WORK, 0700) != 0 || mkdirat(fd, PLAN_LAYER_UPPER, 0700) != 0 ||
        fchmodat(fd, PLAN_LAYER_UPPER, status.st_mode & 0777, 0) != 0 || utimensat(fd, PLAN_LAYER_UPPER, times, 0) != 0)
        return error_errno(err, "cannot create a folder in %s", path);
    return true;
}

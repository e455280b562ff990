/* Confinement on Linux: seccomp for system calls, and Landlock for a worker's paths. */
#include "core/os/confine/confine.h"

#include "core/base/encoding.h"
#include "core/os/confine/linux/calls.h"
#include "core/os/confine/linux/paths.h"

#include <errno.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

static bool confine_fail(int result, struct error *err)
{
    return error_set(err, ERROR_NO_SANDBOX, "cannot confine this process: %s; Holdfast needs a kernel with seccomp",
                     strerror(-result));
}

/* Some emulators accept a filter and apply none. */
static bool confine_fail_ignored(struct error *err)
{
    return error_set(err, ERROR_NO_SANDBOX, "cannot confine this process: this system ignores seccomp filters");
}

bool confine_self(enum role role, struct error *err)
{
    encoding_prepare();
    int result = calls_limit_role(role);
    if (result != 0)
        return confine_fail(result, err);
    return access("/", F_OK) != 0 || confine_fail_ignored(err);
}

bool confine_worker(const struct confinement *confinement, struct error *err)
{
    encoding_prepare();
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0)
        return confine_fail(-errno, err);
    if (!paths_confine(confinement, err))
        return false;
    int result = calls_limit_worker(confinement->powers);
    if (result != 0)
        return confine_fail(result, err);
    /* Every worker's filter refuses this call, which the kernel would fail for its bad address. */
    return (syscall(SYS_perf_event_open, NULL, 0, -1, -1, 0) < 0 && errno == EPERM) || confine_fail_ignored(err);
}

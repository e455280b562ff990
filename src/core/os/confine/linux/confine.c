/* Confinement on Linux: seccomp for system calls, and Landlock for a worker's paths. */
#include "core/os/confine/confine.h"

#include "core/base/encoding.h"
#include "core/os/confine/linux/calls.h"
#include "core/os/confine/linux/paths.h"

#include <errno.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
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

/* Such a program would lose its privilege below a process that has confined itself. */
static bool confine_finds_setuid_bwrap(void)
{
    static const char *const places[] = {"/usr/bin/bwrap", "/bin/bwrap", "/usr/local/bin/bwrap",
                                         "/run/wrappers/bin/bwrap"};
    struct stat status;
    for (size_t i = 0; i < COUNT_OF(places); i++)
        if (stat(places[i], &status) == 0 && (status.st_mode & S_ISUID))
            return true;
    return false;
}

const char *confine_shortfall(unsigned powers)
{
    if ((powers & POWER_SANDBOXES) && confine_finds_setuid_bwrap())
        return "it is not confined, because bwrap is setuid here";
    return paths_shortfall(powers);
}

bool confine_worker(const struct confinement *confinement, struct error *err)
{
    if ((confinement->powers & POWER_SANDBOXES) && confine_finds_setuid_bwrap())
        return true;
    /* Those two decode no file. */
    if (!(confinement->powers & (POWER_NETWORK | POWER_SANDBOXES)))
        encoding_prepare();
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0)
        return confine_fail(-errno, err);
    if (!confinement->paths_follow && !paths_confine(confinement, err))
        return false;
    int result = calls_limit_worker(confinement->powers);
    if (result != 0)
        return confine_fail(result, err);
    /* Every worker's filter refuses this call, which the kernel would fail for its bad address. */
    return (syscall(SYS_perf_event_open, NULL, 0, -1, -1, 0) < 0 && errno == EPERM) || confine_fail_ignored(err);
}

bool confine_narrow(const struct confinement *confinement, struct error *err)
{
    return paths_confine(confinement, err);
}

#include "sandbox/launch/linux/remedy.h"

#include "core/os/file.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#define REDUCED "Or put \"sandbox\": \"reduced\" in your config.json, after reading what it lacks in docs/sandbox.md"
#define CONTAINER                                                                                                      \
    "This container refuses user namespaces. Start it with a seccomp profile that allows clone, unshare, setns, "      \
    "pivot_root and the mount calls, and with /proc unmasked; it needs neither --privileged nor a "                    \
    "capability. " REDUCED

/* The first that fits. A container comes first, because it shows the host's settings and cannot change them. */
static const struct {
    const char *path;
    const char *holds; /* "" if it need only exist */
    const char *remedy;
} causes[] = {
    {"/.dockerenv", "", CONTAINER},
    {"/run/.containerenv", "", CONTAINER},
    {"/proc/sys/kernel/osrelease", "-Microsoft", "WSL 1 has no user namespaces. Run: wsl --set-version DISTRIBUTION 2"},
    {"/proc/sys/kernel/unprivileged_userns_clone", "0",
     "This system turns user namespaces off. Run: sudo sysctl kernel.unprivileged_userns_clone=1"},
    {"/proc/sys/user/max_user_namespaces", "0",
     "This system allows no user namespaces. Run: sudo sysctl user.max_user_namespaces=1024"},
    {"/proc/sys/kernel/apparmor_restrict_unprivileged_userns", "1",
     "AppArmor keeps user namespaces from programs without a profile. Allow them for bwrap and holdfast-sandbox alone: "
     "sudo install -m 644 PREFIX/share/holdfast/apparmor/holdfast /etc/apparmor.d/holdfast && "
     "sudo apparmor_parser -r /etc/apparmor.d/holdfast (PREFIX is where Holdfast is installed: /usr for the package)"},
};

static bool remedy_fits(const char *path, const char *holds)
{
    char text[256] = {0};
    AUTO_FD int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0 || read(fd, text, sizeof text - 1) < 0)
        return false;
    struct view value = view_trim(view_of(text));
    size_t length = strlen(holds);
    /* A word with a leading dash is a suffix; any other is the whole value. */
    if (holds[0] == '-' && value.len > length)
        value = view_from(value, value.len - length);
    return !length || view_is(value, holds);
}

const char *remedy_for_namespaces(const char *root)
{
    for (size_t i = 0; i < COUNT_OF(causes); i++) {
        AUTO_FREE char *path = string_format("%s%s", root, causes[i].path);
        if (remedy_fits(path, causes[i].holds))
            return causes[i].remedy;
    }
    return "This system refuses user namespaces, probably by a seccomp filter or a security module around Holdfast. "
           "Allow them there. " REDUCED;
}

#include "sandbox/transaction/linux/marks.h"

#include <errno.h>
#include <string.h>
#include <sys/xattr.h>

bool marks_whiteout(const struct stat *status)
{
    return S_ISCHR(status->st_mode) && status->st_rdev == 0;
}

bool marks_read_opaque(bool *opaque, int folder)
{
    char value = 0;
    ssize_t length = fgetxattr(folder, "user.overlay.opaque", &value, 1);
    *opaque = length == 1 && value == 'y';
    return length >= 0 || errno == ENODATA;
}

bool marks_strip(int file, const char *prefix, bool *others)
{
    *others = false;
    ssize_t length = flistxattr(file, NULL, 0);
    if (length <= 0)
        return length == 0;
    AUTO_FREE char *names = memory_new((size_t)length + 1, 1);
    length = flistxattr(file, names, (size_t)length);
    for (const char *name = names; name < names + length; name += strlen(name) + 1) {
        /* Security labels are the system's, and a command has no capability with which to set one. */
        if (string_starts(name, "security."))
            continue;
        *others |= !string_starts(name, prefix);
        if (string_starts(name, prefix) && fremovexattr(file, name) != 0)
            return false;
    }
    return length >= 0;
}

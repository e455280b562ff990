#include "sandbox/tree/workspace/stack.h"

#include <errno.h>
#include <sys/xattr.h>

#define OPAQUE "user.overlay.opaque"

bool stack_read_opaque(bool *opaque, int folder)
{
    char value = 0;
    ssize_t length = fgetxattr(folder, OPAQUE, &value, 1);
    *opaque = length == 1 && value == 'y';
    return length >= 0 || errno == ENODATA;
}

bool stack_mark_folder(int folder, bool opaque)
{
    if (fsetxattr(folder, "user.overlay.origin", "", 0, 0) != 0)
        return false;
    if (opaque)
        return fsetxattr(folder, OPAQUE, "y", 1, 0) == 0;
    return fremovexattr(folder, OPAQUE) == 0 || errno == ENODATA;
}

bool stack_make_whiteout(int folder, const char *leaf)
{
    return mknodat(folder, leaf, S_IFCHR, 0) == 0;
}

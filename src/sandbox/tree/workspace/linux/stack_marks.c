#include "sandbox/tree/workspace/stack.h"

#include "core/os/descriptor.h"
#include "core/os/file.h"
#include "sandbox/tree/workspace/beneath.h"

#include <errno.h>
#include <string.h>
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

struct original {
    int64_t facts[4];
};

static struct original stack_original_of(const struct stat *real)
{
    return (struct original){{(int64_t)real->st_ino, real->st_size, status_modified_ns(real), status_changed_ns(real)}};
}

bool stack_mark_copy(int file, const struct stat *real)
{
    const struct original original = stack_original_of(real);
    return fsetxattr(file, STACK_COPY_MARK, &original, sizeof original, 0) == 0;
}

bool stack_is_outdated_copy(int folder, const char *leaf, const struct stat *real)
{
    const struct original now = stack_original_of(real);
    struct original then;
    AUTO_FD int file = beneath_open(folder, leaf, 0);
    return file >= 0 && fgetxattr(file, STACK_COPY_MARK, &then, sizeof then) == sizeof then &&
           memcmp(&then, &now, sizeof now) != 0;
}

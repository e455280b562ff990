#include "sandbox/tree/workspace/xattrs.h"

#include "sandbox/reader/git/question.h"

#include <errno.h>
#include <linux/limits.h>
#include <sys/xattr.h>

#define ACCESS_LIST "system.posix_acl_access"
#define DEFAULT_LIST "system.posix_acl_default"
#define LABEL "security.selinux"

/* Capabilities and signatures vouch for the old content, and an overlay's marks would mislead the next overlay. */
static bool xattr_is_carried(struct view name)
{
    return (view_starts(name, "user.") && !view_starts(name, "user.overlay.")) || view_starts(name, "system.") ||
           view_is(name, LABEL);
}

bool xattrs_read(struct buf *fields, int fd)
{
    ssize_t length = flistxattr(fd, NULL, 0);
    if (length <= 0)
        return length == 0 || errno == ENOTSUP;
    AUTO_FREE char *names = memory_resize(NULL, XATTR_LIST_MAX, 1);
    AUTO_FREE char *value = memory_resize(NULL, XATTR_SIZE_MAX, 1);
    length = flistxattr(fd, names, XATTR_LIST_MAX);
    struct view rest = {names, length < 0 ? 0 : (size_t)length};
    for (struct view name; view_split(&rest, '\0', &name);) {
        if (!xattr_is_carried(name))
            continue;
        ssize_t size = fgetxattr(fd, name.data, value, XATTR_SIZE_MAX);
        if (size < 0)
            return false;
        field_add(fields, name);
        field_add(fields, (struct view){value, (size_t)size});
    }
    return length >= 0;
}

static bool xattrs_write_some(int fd, struct view fields, bool access_lists)
{
    for (struct view name, value; field_next(&fields, &name) && field_next(&fields, &value);) {
        AUTO_FREE char *terminated = view_copy(name);
        /* The system's policy decides whether a file may have its old label, and has given it one already. */
        if (xattr_is_carried(name) && view_starts(name, "system.") == access_lists &&
            fsetxattr(fd, terminated, value.data, value.len, 0) != 0 && !view_is(name, LABEL))
            return false;
    }
    return true;
}

static bool xattr_remove(int fd, const char *name)
{
    return fgetxattr(fd, name, NULL, 0) < 0 || fremovexattr(fd, name) == 0;
}

/* Access lists come last, since one can take away the right to write the others. */
bool xattrs_write(int fd, struct view fields)
{
    return xattr_remove(fd, ACCESS_LIST) && xattr_remove(fd, DEFAULT_LIST) && xattrs_write_some(fd, fields, false) &&
           xattrs_write_some(fd, fields, true);
}

bool xattrs_are_handed_down(int folder)
{
    return fgetxattr(folder, DEFAULT_LIST, NULL, 0) > 0;
}

#include "sandbox/tree/harvest/linux/marks.h"

#include "core/base/buf.h"
#include "core/base/digest.h"
#include "sandbox/tree/workspace/stack.h"

#include <errno.h>
#include <linux/limits.h>
#include <string.h>
#include <sys/xattr.h>

static bool marks_list(struct buf *names, int fd)
{
    ssize_t length = flistxattr(fd, NULL, 0);
    if (length > 0)
        length = flistxattr(fd, buf_reserve(names, (size_t)length), (size_t)length);
    if (length > 0)
        buf_commit(names, (size_t)length);
    return length >= 0 || errno == ENOTSUP;
}

static uint64_t marks_number_for(int fd, struct view name)
{
    AUTO_BUF struct buf text = {0};
    buf_append(&text, name);
    ssize_t size = fgetxattr(fd, name.data, buf_reserve(&text, XATTR_SIZE_MAX), XATTR_SIZE_MAX);
    buf_commit(&text, size < 0 ? 0 : (size_t)size);
    uint64_t number;
    memcpy(&number, digest_of(buf_view(&text)).hex, sizeof number);
    return number;
}

bool marks_read(struct marks *marks, int fd)
{
    AUTO_BUF struct buf names = {0};
    *marks = (struct marks){0};
    if (!marks_list(&names, fd))
        return false;
    struct view rest = buf_view(&names);
    for (struct view name; view_split(&rest, '\0', &name);) {
        bool tag = view_starts(name, "user.") && !view_starts(name, "user.overlay.");
        bool list = view_starts(name, "system.");
        marks->copied_up |= view_is(name, "user.overlay.origin");
        marks->tagged |= tag;
        marks->listed |= list;
        marks->sum += tag || list ? marks_number_for(fd, name) : 0;
    }
    return true;
}

bool marks_strip(int file, const char *prefix)
{
    AUTO_BUF struct buf names = {0};
    if (!marks_list(&names, file))
        return false;
    struct view rest = buf_view(&names);
    /* Security labels are the system's, and a command has no capability with which to set one. */
    for (struct view name; view_split(&rest, '\0', &name);)
        if (view_starts(name, prefix) && !view_starts(name, "security.") && !view_is(name, STACK_COPY_MARK) &&
            fremovexattr(file, name.data) != 0)
            return false;
    return true;
}

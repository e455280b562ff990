#include "sandbox/tree/workspace/attributes.h"

#include "core/base/base64.h"
#include "core/base/base64_decode.h"
#include "core/os/file.h"
#include "sandbox/tree/workspace/beneath.h"
#include "sandbox/tree/workspace/xattrs.h"

#include <errno.h>
#include <unistd.h>

enum { FOLDER_BITS = S_ISGID | S_ISVTX };

static void attributes_put_number(struct buf *text, unsigned number, unsigned usual)
{
    if (number != usual)
        buf_format(text, "%u", number);
    buf_append_byte(text, ':');
}

char *attributes_read(int fd)
{
    struct stat status;
    AUTO_BUF struct buf fields = {0};
    if (fstat(fd, &status) != 0 || !xattrs_read(&fields, fd))
        return NULL;
    struct buf text = {0};
    attributes_put_number(&text, status.st_uid, geteuid());
    attributes_put_number(&text, status.st_gid, getegid());
    attributes_put_number(&text, S_ISDIR(status.st_mode) ? status.st_mode & FOLDER_BITS : 0, 0);
    if (fields.len)
        base64_encode(&text, buf_view(&fields));
    if (view_is(buf_view(&text), ":::"))
        buf_truncate(&text, 0);
    return buf_take(&text);
}

static unsigned attributes_get_number(struct view *text, unsigned usual)
{
    struct view digits;
    uint64_t number;
    return view_split(text, ':', &digits) && view_to_number(digits, &number) ? (unsigned)number : usual;
}

bool attributes_write(int fd, const char *text)
{
    struct view rest = view_of(text);
    uid_t owner = attributes_get_number(&rest, geteuid());
    gid_t group = attributes_get_number(&rest, getegid());
    unsigned bits = attributes_get_number(&rest, 0) & FOLDER_BITS;
    AUTO_BUF struct buf fields = {0};
    struct stat status;
    errno = EINVAL;
    if ((rest.len && !base64_decode(&fields, rest)) || fstat(fd, &status) != 0 || !xattrs_write(fd, buf_view(&fields)))
        return false;
    /* Only root can give a file away, and others only to their own groups. */
    if ((status.st_uid != owner || status.st_gid != group) && fchown(fd, owner, group) != 0)
        (void)!fchown(fd, (uid_t)-1, group);
    return !S_ISDIR(status.st_mode) || fchmod(fd, (mode_t)(bits | S_IRWXU)) == 0;
}

char *workspace_attributes(struct workspace *workspace, const struct place *place)
{
    AUTO_FD int fd = beneath_open(workspace->layout.roots[place->root].fd, place->relative, 0);
    return fd < 0 ? NULL : attributes_read(fd);
}

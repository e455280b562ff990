#include "sandbox/tree/workspace/xattrs.h"

#include "sandbox/reader/git/question.h"

#include <errno.h>
#include <sys/acl.h>
#include <sys/types.h>

/* These are in <sys/xattr.h>, which the cross-compiler that checks this file does not carry. */
ssize_t flistxattr(int fd, char *names, size_t size, int options);
ssize_t fgetxattr(int fd, const char *name, void *value, size_t size, uint32_t position, int options);
int fsetxattr(int fd, const char *name, const void *value, size_t size, uint32_t position, int options);

/* The access list is no attribute here. It travels as text, under the one name that no attribute can have. */
static void xattrs_read_access_list(struct buf *fields, int fd)
{
    acl_t list = acl_get_fd_np(fd, ACL_TYPE_EXTENDED);
    char *text = list ? acl_to_text(list, NULL) : NULL;
    if (text) {
        field_add(fields, VIEW(""));
        field_add(fields, view_of(text));
        acl_free(text);
    }
    if (list)
        acl_free(list);
}

bool xattrs_read(struct buf *fields, int fd)
{
    ssize_t length = flistxattr(fd, NULL, 0, 0);
    if (length < 0)
        return errno == ENOTSUP;
    AUTO_FREE char *names = memory_new((size_t)length + 1, 1);
    length = flistxattr(fd, names, (size_t)length + 1, 0);
    struct view rest = {names, length < 0 ? 0 : (size_t)length};
    for (struct view name; view_split(&rest, '\0', &name);) {
        ssize_t size = fgetxattr(fd, name.data, NULL, 0, 0, 0);
        AUTO_FREE char *value = size < 0 ? NULL : memory_new((size_t)size + 1, 1);
        if (!value || fgetxattr(fd, name.data, value, (size_t)size + 1, 0, 0) != size)
            return false;
        field_add(fields, name);
        field_add(fields, (struct view){value, (size_t)size});
    }
    xattrs_read_access_list(fields, fd);
    return length >= 0;
}

static bool xattrs_write_access_list(int fd, const char *text)
{
    acl_t list = text ? acl_from_text(text) : acl_init(0);
    bool written = list && (acl_set_fd_np(fd, list, ACL_TYPE_EXTENDED) == 0 || (!text && errno == ENOTSUP));
    if (list)
        acl_free(list);
    return written;
}

bool xattrs_write(int fd, struct view fields)
{
    AUTO_FREE char *list = NULL;
    for (struct view name, value; field_next(&fields, &name) && field_next(&fields, &value);) {
        AUTO_FREE char *terminated = view_copy(name);
        if (!name.len && !list)
            list = view_copy(value);
        /* The system keeps some of its own attributes from being set. */
        else if (fsetxattr(fd, terminated, value.data, value.len, 0, 0) != 0 && errno != EPERM)
            return false;
    }
    return xattrs_write_access_list(fd, list);
}

/* Files are always created in their folder here, never moved into it. */
bool xattrs_are_handed_down(int folder)
{
    (void)folder;
    return true;
}

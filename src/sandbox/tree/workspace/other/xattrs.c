#include "sandbox/tree/workspace/xattrs.h"

bool xattrs_read(struct buf *fields, int fd)
{
    (void)fields;
    (void)fd;
    return true;
}

bool xattrs_write(int fd, struct view fields)
{
    (void)fd;
    (void)fields;
    return true;
}

/* Files are always created in their folder here, never moved into it. */
bool xattrs_are_handed_down(int folder)
{
    (void)folder;
    return true;
}

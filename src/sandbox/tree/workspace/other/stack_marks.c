/* This platform has no overlay, so no layer can be made on it. */
#include "sandbox/tree/workspace/stack.h"

#include <errno.h>

bool stack_read_opaque(bool *opaque, int folder)
{
    (void)folder;
    *opaque = false;
    return true;
}

bool stack_mark_folder(int folder, bool opaque)
{
    (void)folder, (void)opaque;
    errno = ENOTSUP;
    return false;
}

bool stack_make_whiteout(int folder, const char *leaf)
{
    (void)folder, (void)leaf;
    errno = ENOTSUP;
    return false;
}

bool stack_mark_copy(int file, const struct stat *real)
{
    (void)file, (void)real;
    errno = ENOTSUP;
    return false;
}

bool stack_is_outdated_copy(int folder, const char *leaf, const struct stat *real)
{
    (void)folder, (void)leaf, (void)real;
    return false;
}

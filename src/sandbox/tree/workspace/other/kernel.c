#include "sandbox/tree/workspace/beneath.h"

#include <unistd.h>

int beneath_open(int root, const char *relative, int flags)
{
    return beneath_open_stepwise(root, relative, flags);
}

bool beneath_rename(int from_folder, const char *from, int to_folder, const char *to, enum renaming how)
{
    return beneath_rename_stepwise(from_folder, from, to_folder, to, how);
}

struct timespec status_changed(const struct stat *status)
{
    return status->st_ctim;
}

struct timespec status_modified(const struct stat *status)
{
    return status->st_mtim;
}

/* Nothing here tells what a folder hands down. */
bool beneath_can_exchange(int folder, int other)
{
    return folder == other;
}

bool beneath_sync_all(int fd)
{
    (void)fd;
    sync();
    return true;
}

/* Files are copied here, which carries no attribute over. */
bool beneath_strip_attributes(int fd)
{
    (void)fd;
    return false;
}

bool beneath_is_local(int fd)
{
    (void)fd;
    return false;
}

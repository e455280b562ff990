#include "sandbox/tree/workspace/moved.h"

#include <sys/stat.h>

bool workspace_check_unmoved(const struct workspace *workspace, struct error *err)
{
    const struct layout *layout = &workspace->layout;
    for (const struct root *root = layout->roots; root < layout->roots + layout->root_count; root++) {
        struct stat opened;
        struct stat named;
        if (fstat(root->fd, &opened) != 0 || lstat(root->path, &named) != 0 || opened.st_dev != named.st_dev ||
            opened.st_ino != named.st_ino)
            return error_set(err, ERROR_STALE,
                             "the folder %s was moved, removed or replaced during this run, so nothing more is read or "
                             "changed there; put it back, or start Holdfast again",
                             root->path);
    }
    return true;
}

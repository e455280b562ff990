#include "sandbox/transaction/linux/upper.h"

#include "core/os/file.h"
#include "sandbox/transaction/linux/marks.h"
#include "sandbox/workspace/beneath.h"
#include "sandbox/workspace/node.h"

#include <fcntl.h>

/* The mode that it lands with: no set-id or sticky bit, and readable by its owner, who has to review and undo it. */
static unsigned upper_mode(const struct stat *status)
{
    return (status->st_mode & 0777) | (S_ISDIR(status->st_mode) ? 0500 : 0400);
}

int upper_open_folder(int parent, const char *leaf)
{
    return fchmodat(parent, leaf, 0700, 0) == 0 ? beneath_open(parent, leaf, O_DIRECTORY) : -1;
}

static bool disarm_file(int parent, const char *leaf, const struct stat *status)
{
    /* Removing an attribute needs the right to write. */
    unsigned mode = upper_mode(status);
    if ((status->st_mode & 07777) != (mode | 0200) && fchmodat(parent, leaf, mode | 0200, 0) != 0)
        return false;
    AUTO_FD int fd = beneath_open(parent, leaf, 0);
    return fd >= 0 && marks_strip(fd) && ((mode & 0200) || fchmod(fd, (mode_t)mode) == 0);
}

bool upper_examine(struct change *change, int parent, const char *leaf, const struct stat *status, struct error *err)
{
    const char *name = change->place.name;
    struct stat again;
    if (S_ISREG(status->st_mode) && !disarm_file(parent, leaf, status))
        return error_errno(err, "cannot prepare %s", name);
    if (!node_examine(&change->after, &again, parent, leaf, -1, name, err))
        return false;
    change->after.mode = upper_mode(status);
    change->exact_mode = true;
    change->modified = status_modified(status);
    return !S_ISLNK(status->st_mode) || link_read(&change->content, parent, leaf, name, err);
}

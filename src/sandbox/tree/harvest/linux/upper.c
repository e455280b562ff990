#include "sandbox/tree/harvest/linux/upper.h"

#include "core/os/file.h"
#include "sandbox/tree/workspace/attributes.h"
#include "sandbox/tree/workspace/beneath.h"
#include "sandbox/tree/workspace/node.h"
#include "sandbox/tree/workspace/stack.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

/* The mode that it lands with: no set-id or sticky bit, and readable by its owner, who has to review and undo it. */
static unsigned upper_mode(const struct stat *status)
{
    return (status->st_mode & 0777) | (S_ISDIR(status->st_mode) ? 0500 : 0400);
}

int upper_open_folder(int parent, const char *leaf, const struct stat *status, unsigned rights)
{
    bool open = (status->st_mode & rights) == rights || fchmodat(parent, leaf, status->st_mode | rights, 0) == 0;
    return open ? beneath_open(parent, leaf, O_DIRECTORY) : -1;
}

struct node upper_outline(const struct stat *status)
{
    if (!status->st_mode)
        return (struct node){0};
    if (S_ISDIR(status->st_mode))
        return (struct node){.kind = NODE_FOLDER, .mode = upper_mode(status)};
    return (struct node){.kind = S_ISLNK(status->st_mode) ? NODE_LINK : NODE_FILE,
                         .mode = upper_mode(status),
                         .size = (uint64_t)status->st_size};
}

bool upper_has_same_bytes(int upper, int real, const char *leaf)
{
    enum { BLOCK = 1 << 18 };
    AUTO_FD int left = beneath_open(upper, leaf, 0);
    AUTO_FD int right = beneath_open(real, leaf, 0);
    AUTO_FREE char *blocks = memory_resize(NULL, BLOCK, 2);
    for (;;) {
        ssize_t count = read(left, blocks, BLOCK);
        if (count < 0 || read(right, blocks + BLOCK, BLOCK) != count ||
            memcmp(blocks, blocks + BLOCK, (size_t)count) != 0)
            return false;
        if (count == 0)
            return true;
    }
}

/* A file with a second name would carry the mark there. Setting one needs the right to write. */
void upper_mark_if_copy(int upper, int real, const char *leaf, const struct stat *status)
{
    struct stat original;
    if (!S_ISREG(status->st_mode) || status->st_nlink != 1 ||
        fstatat(real, leaf, &original, AT_SYMLINK_NOFOLLOW) != 0 || original.st_mode != status->st_mode ||
        original.st_size != status->st_size || !upper_has_same_bytes(upper, real, leaf))
        return;
    AUTO_FD int fd = beneath_open(upper, leaf, 0);
    (void)(fchmod(fd, status->st_mode | S_IWUSR) == 0 && stack_mark_copy(fd, &original));
    (void)fchmod(fd, status->st_mode);
}

/* The overlay's attributes and the command's go, since no diff shows them. An access list is set aside in `attributes`:
 * a command can name no other user in one, so it is what the file had before it was renamed, or got from its folder. */
static bool disarm_file(char **attributes, struct marks *marks, int parent, const char *leaf, const struct stat *status)
{
    /* Removing an attribute needs the right to write. */
    unsigned mode = upper_mode(status);
    if ((status->st_mode & 07777) != (mode | 0200) && fchmodat(parent, leaf, mode | 0200, 0) != 0)
        return false;
    AUTO_FD int fd = beneath_open(parent, leaf, 0);
    if (fd < 0 || !marks_read(marks, fd) || !marks_strip(fd, "user."))
        return false;
    /* With a second name, the list stays for that one to find. Such a file lands as a copy. */
    *attributes = marks->listed ? attributes_read(fd) : NULL;
    if (marks->listed && (!*attributes || (status->st_nlink == 1 && !marks_strip(fd, ""))))
        return false;
    return (mode & 0200) || fchmod(fd, (mode_t)mode) == 0;
}

bool upper_examine(struct change *change, struct marks *marks, int parent, const char *leaf, const struct stat *status,
                   struct error *err)
{
    const char *name = change->place.name;
    struct stat again;
    if (S_ISREG(status->st_mode) && !disarm_file(&change->attributes, marks, parent, leaf, status))
        return error_errno(err, "cannot prepare %s", name);
    if (!node_examine(&change->after, &again, parent, leaf, -1, name, err))
        return false;
    change->after.mode = upper_mode(status);
    change->exact_mode = true;
    change->modified = status_modified(status);
    return !S_ISLNK(status->st_mode) || link_read(&change->content, parent, leaf, name, err);
}

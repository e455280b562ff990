#include "sandbox/tree/mirror/writing.h"

#include "core/os/descriptor.h"
#include "sandbox/tree/mirror/joblog.h"
#include "sandbox/tree/mirror/records.h"
#include "sandbox/tree/workspace/beneath.h"
#include "sandbox/tree/workspace/roots.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

int writing_reach(struct mirror *mirror, struct view name)
{
    AUTO_FREE char *path = view_copy(name);
    int found = beneath_open(mirror->copy, path, O_DIRECTORY);
    if (found >= 0 || !name.len || (errno != ENOENT && errno != ENOTDIR && errno != ELOOP))
        return found;
    size_t length = path_parent_length(name);
    const char *leaf = path + length + (length > 0);
    AUTO_FD int parent = writing_reach(mirror, (struct view){path, length});
    struct stat status;
    if (parent < 0)
        return -1;
    if (fstatat(parent, leaf, &status, AT_SYMLINK_NOFOLLOW) == 0 && !S_ISDIR(status.st_mode)) {
        if (!writing_set_aside(mirror, parent, leaf, path))
            return -1;
        (void)unlinkat(parent, leaf, 0);
    }
    if (mkdirat(parent, leaf, 0700) != 0 && errno != EEXIST)
        return -1;
    AUTO_FD int made = beneath_open(parent, leaf, O_DIRECTORY);
    return made >= 0 && fchmod(made, (mode_t)records_find(mirror, name)->mode) == 0 ? fd_take(&made) : -1;
}

/* A file that is read-only, is being run or has a second name is replaced. The open waits for no FIFO and no lease. */
static int writing_open(int folder, const char *leaf)
{
    const int flags = O_WRONLY | O_CREAT | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC;
    AUTO_FD int fd = openat(folder, leaf, flags, 0600);
    struct stat status;
    if (fd >= 0 && fstat(fd, &status) == 0 && S_ISREG(status.st_mode) && status.st_nlink == 1)
        return !status.st_size || ftruncate(fd, 0) == 0 ? fd_take(&fd) : -1;
    (void)unlinkat(folder, leaf, 0);
    return openat(folder, leaf, flags | O_EXCL, 0600);
}

bool writing_put(const struct mirror *mirror, int folder, const char *leaf, struct mirrored *fresh, struct view content)
{
    if (fresh->kind == NODE_LINK) {
        AUTO_FREE char *target = view_copy(content);
        (void)unlinkat(folder, leaf, 0);
        return symlinkat(target, folder, leaf) == 0;
    }
    AUTO_FD int fd = writing_open(folder, leaf);
    struct stat status;
    if (fd < 0 || !fd_write_all(fd, content, leaf, NULL) || fstat(fd, &status) != 0 ||
        ((status.st_mode & 07777) != fresh->mode && fchmod(fd, (mode_t)fresh->mode) != 0))
        return false;
    /* A later change keeps the present time, since the job may have built from the old content a moment ago. */
    if (mirror->started)
        return true;
    const struct timespec times[] = {{.tv_nsec = UTIME_OMIT}, timespec_of(fresh->modified_ns)};
    if (futimens(fd, times) == 0 && fstat(fd, &status) == 0)
        fresh->identity = records_stamp(&status);
    return true;
}

/* It is noted first, since what is noted and not there is passed over. */
bool writing_set_aside(struct mirror *mirror, int folder, const char *leaf, const char *name)
{
    AUTO_FREE char *number = string_format("%zu", mirror->set_aside.count);
    AUTO_BUF struct buf content = {0};
    struct stat status = {.st_mode = S_IFREG};
    if (!joblog_note_set_aside(mirror, name))
        return false;
    strings_add(&mirror->set_aside, name);
    if (!records_load(&content, &status, folder, leaf))
        return renameat(folder, leaf, mirror->aside, number) == 0 || errno == ENOENT;
    struct mirrored own = {.kind = NODE_FILE, .mode = status.st_mode & 0777};
    if (writing_put(mirror, mirror->aside, number, &own, buf_view(&content)))
        return true;
    int cause = errno;
    (void)unlinkat(mirror->aside, number, 0);
    errno = cause;
    return false;
}

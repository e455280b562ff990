#include "core/os/file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

bool fd_read_all(struct buf *out, int fd, size_t cap, const char *what, struct error *err)
{
    for (size_t total = 0; total <= cap;) {
        size_t spare = out->capacity > out->len ? out->capacity - out->len - 1 : 0;
        size_t wanted = spare ? size_min(spare, KIB(64)) : KIB(64);
        ssize_t count = read(fd, buf_reserve(out, wanted), wanted);
        if (count == 0)
            return true;
        if (count < 0 && errno != EINTR)
            return error_errno(err, "cannot read %s", what);
        size_t got = count < 0 ? 0 : (size_t)count;
        buf_commit(out, got);
        total += got;
    }
    return error_set(err, ERROR_LIMIT, "%s is larger than the limit of %zu bytes", what, cap);
}

bool fd_list(struct strings *names, int folder, const char *what, struct error *err)
{
    AUTO_FD int own = openat(folder, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    DIR *stream = own < 0 ? NULL : fdopendir(own);
    if (!stream)
        return error_errno(err, "cannot list %s", what);
    fd_take(&own);
    for (;;) {
        errno = 0;
        const struct dirent *entry = readdir(stream);
        if (!entry)
            break;
        if (!string_equal(entry->d_name, ".") && !string_equal(entry->d_name, ".."))
            strings_add(names, entry->d_name);
    }
    bool listed = errno == 0 || error_errno(err, "cannot list %s", what);
    closedir(stream);
    strings_sort(names);
    return listed;
}

bool file_read(struct buf *out, const char *path, size_t cap, struct error *err)
{
    AUTO_FD int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC | O_NOCTTY);
    struct stat status;
    if (fd < 0 || fstat(fd, &status) != 0)
        return error_errno(err, "cannot read %s", path);
    if (!S_ISREG(status.st_mode))
        return error_set(err, ERROR_INVALID, "%s is not a regular file", path);
    /* No more than it needs, and a byte to find its end with: a caller may keep thousands of small files. */
    if (status.st_size > 0)
        buf_reserve(out, size_min((size_t)status.st_size, cap) + 1);
    return fd_read_all(out, fd, cap, path, err);
}

bool file_replace(const char *path, struct view content, mode_t mode, struct error *err)
{
    AUTO_FREE char *temporary = string_format("%s.XXXXXX", path);
    AUTO_FD int fd = mkostemp(temporary, O_CLOEXEC);
    if (fd < 0)
        return error_errno(err, "cannot write %s", path);
    if (fd_write_all(fd, content, path, err)) {
        if (fchmod(fd, mode) == 0 && fsync(fd) == 0 && rename(temporary, path) == 0)
            return true;
        error_format_errno(err, "cannot write %s", path);
    }
    unlink(temporary);
    return false;
}

bool folder_list(struct strings *names, const char *path, struct error *err)
{
    AUTO_FD int folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    return folder >= 0 ? fd_list(names, folder, path, err) : error_errno(err, "cannot list %s", path);
}

bool folder_create(const char *path, struct error *err)
{
    struct stat status;
    if (stat(path, &status) == 0)
        return S_ISDIR(status.st_mode) || error_set(err, ERROR_FAILED, "%s is not a folder", path);
    const char *slash = strrchr(path, '/');
    AUTO_FREE char *parent = view_copy((struct view){path, slash ? (size_t)(slash - path) : 0});
    if (*parent && !folder_create(parent, err))
        return false;
    return mkdir(path, 0700) == 0 || errno == EEXIST || error_errno(err, "cannot create the folder %s", path);
}

/* If this fails, the step that needed it says why. */
static void unlock_folder(int parent, const char *name)
{
    (void)!fchmodat(parent, name, 0700, AT_SYMLINK_NOFOLLOW);
}

static int open_for_removal(int parent, const char *name)
{
    unlock_folder(parent, name);
    return openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
}

static bool remove_leaf(int parent, const char *name)
{
    return unlinkat(parent, name, 0) == 0 || errno == ENOENT || unlinkat(parent, name, AT_REMOVEDIR) == 0;
}

/* Empties one folder by moving the folders in it up to `top`, so that depth costs neither stack nor descriptors. */
static bool hoist_and_remove(int top, const char *name, uint64_t *serial, struct error *err)
{
    AUTO_FD int folder = open_for_removal(top, name);
    AUTO_STRINGS struct strings names = {0};
    if (folder < 0)
        return error_errno(err, "cannot remove %s", name);
    if (!fd_list(&names, folder, name, err))
        return false;
    for (size_t i = 0; i < names.count; i++) {
        if (remove_leaf(folder, names.items[i]))
            continue;
        unlock_folder(folder, names.items[i]);
        for (;;) {
            AUTO_FREE char *spare = string_format(".%llu", (unsigned long long)++*serial);
            if (renameat(folder, names.items[i], top, spare) == 0)
                break;
            if (errno != EEXIST && errno != ENOTEMPTY && errno != ENOTDIR)
                return error_errno(err, "cannot remove %s", names.items[i]);
        }
    }
    return remove_leaf(top, name) || error_errno(err, "cannot remove %s", name);
}

bool tree_remove(int parent, const char *name, struct error *err)
{
    uint64_t serial = 0;
    while (!remove_leaf(parent, name)) {
        AUTO_FD int top = errno == ENOTEMPTY || errno == EEXIST ? open_for_removal(parent, name) : -1;
        AUTO_STRINGS struct strings names = {0};
        if (top < 0)
            return error_errno(err, "cannot remove %s", name);
        if (!fd_list(&names, top, name, err))
            return false;
        for (size_t i = 0; i < names.count; i++)
            if (!remove_leaf(top, names.items[i]) && !hoist_and_remove(top, names.items[i], &serial, err))
                return false;
    }
    return true;
}

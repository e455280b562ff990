#include "sandbox/tree/repository/git_locks.h"

#include "core/os/clock.h"
#include "core/os/file.h"
#include "sandbox/tree/workspace/beneath.h"
#include "sandbox/tree/workspace/roots.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/file.h>
#include <unistd.h>

/* It lists the locks, each with a NUL after it. */
#define MARKER "holdfast-locks"
enum { PATIENCE_MS = 3000, RETRY_MS = 10 };

static void git_locks_remove(int directory, const char *name)
{
    const char *leaf;
    AUTO_FD int parent = beneath_parent(directory, name, &leaf);
    if (parent >= 0)
        (void)unlinkat(parent, leaf, 0);
}

/* `marker` is open, and its holder has gone. */
static void git_locks_clear(int directory, int marker)
{
    AUTO_BUF struct buf text = {0};
    struct stat own;
    if (fstat(marker, &own) != 0 || !fd_read_all(&text, marker, MIB(64), MARKER, NULL))
        return;
    struct view rest = buf_view(&text);
    for (struct view name; view_split(&rest, '\0', &name);) {
        struct stat status;
        if (view_ends(name, ".lock") && fstatat(directory, name.data, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
            status.st_ino == own.st_ino)
            git_locks_remove(directory, name.data);
    }
    if (!own.st_nlink)
        return;
    git_locks_remove(directory, GIT_LOCKS_SPARE);
    git_locks_remove(directory, MARKER);
}

void git_locks_recover(const struct site *site, const struct layout *layout)
{
    AUTO_FREE char *name = path_join(site->relative, MARKER);
    AUTO_FD int marker = beneath_open(layout->roots[site->root].fd, name, 0);
    AUTO_FD int directory = marker >= 0 && flock(marker, LOCK_EX | LOCK_NB) == 0 ? site_open(site, layout) : -1;
    if (directory >= 0)
        git_locks_clear(directory, marker);
}

static bool git_locks_covers(const struct site *site, const char *name)
{
    static const char *const files[] = {"HEAD", "index", "packed-refs", "config", "shallow", "reftable/tables.list"};
    const char *local = path_below(name, site->own);
    for (size_t i = 0; i < COUNT_OF(files); i++)
        if (string_equal(local ? local : name, files[i]))
            return true;
    return string_starts(local ? local : name, "refs/");
}

static bool git_locks_make_marker(struct git_locks *locks)
{
    AUTO_FD int marker = openat(locks->directory, MARKER, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0644);
    struct stat status;
    if (marker < 0)
        return false;
    /* Another process may have taken it for a dead landing's before it was held. */
    if (flock(marker, LOCK_EX) != 0 || fstat(marker, &status) != 0 || !status.st_nlink) {
        errno = EEXIST;
        return false;
    }
    locks->marker = fd_take(&marker);
    return true;
}

/* A ref in a folder that is yet to be made needs no lock: the landing fails if it has appeared. */
static bool git_locks_take_one(struct git_locks *locks, const char *name)
{
    const char *leaf;
    AUTO_FD int parent = beneath_parent(locks->directory, name, &leaf);
    if (parent < 0)
        return errno == ENOENT || errno == ENOTDIR;
    bool linked = linkat(locks->directory, MARKER, parent, leaf, 0) == 0;
    AUTO_FD int created =
        linked || errno == EEXIST ? -1 : openat(parent, leaf, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644);
    if (linked || created >= 0)
        strings_add(&locks->names, name);
    return linked || created >= 0;
}

static bool git_locks_wait(int64_t deadline, const struct site *site, const char *name, struct error *err)
{
    if (errno != EEXIST)
        return error_errno(err, "cannot create %s/%s", site->name, name);
    poll(NULL, 0, RETRY_MS);
    return clock_steady_ms() < deadline ||
           error_set(err, ERROR_STALE,
                     "%s/%s exists, so another git seems to be at work; let it finish, or remove that file", site->name,
                     name);
}

bool git_locks_take(struct git_locks *locks, const struct site *site, const struct layout *layout,
                    const struct strings *names, struct error *err)
{
    AUTO_STRINGS struct strings wanted = {0};
    AUTO_BUF struct buf text = {0};
    int directory = site_open(site, layout);
    int64_t deadline = clock_steady_ms() + PATIENCE_MS;
    if (directory < 0)
        return true;
    locks->directory = directory;
    for (size_t i = 0; i < names->count; i++) {
        if (!git_locks_covers(site, names->items[i]))
            continue;
        strings_take(&wanted, string_format("%s.lock", names->items[i]));
        buf_format(&text, "%s.lock%c", names->items[i], '\0');
    }
    for (git_locks_recover(site, layout); !git_locks_make_marker(locks); git_locks_recover(site, layout))
        if (!git_locks_wait(deadline, site, MARKER, err))
            return false;
    if (!fd_write_all(locks->marker, buf_view(&text), MARKER, err))
        return false;
    for (size_t i = 0; i < wanted.count; i++)
        while (!git_locks_take_one(locks, wanted.items[i]))
            if (!git_locks_wait(deadline, site, wanted.items[i], err))
                return false;
    return true;
}

void git_locks_release(struct git_locks *locks)
{
    for (size_t i = 0; i < locks->names.count; i++)
        git_locks_remove(locks->directory, locks->names.items[i]);
    if (locks->marker) {
        git_locks_remove(locks->directory, MARKER);
        fd_close(&locks->marker);
    }
    if (locks->directory)
        fd_close(&locks->directory);
    strings_free(&locks->names);
    *locks = (struct git_locks){0};
}

#include "core/store/state_folders.h"

#include "core/os/clock.h"
#include "core/os/file.h"
#include "core/os/local.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

static int open_folder(int parent, const char *path, int flags)
{
    return openat(parent, path, O_RDONLY | O_DIRECTORY | O_CLOEXEC | flags);
}

static bool make_private(const char *path, struct error *err)
{
    if (!folder_create(path, err))
        return false;
    AUTO_FD int folder = open_folder(AT_FDCWD, path, 0);
    struct stat status;
    if (folder < 0 || fstat(folder, &status) != 0)
        return error_errno(err, "cannot open %s", path);
    if (status.st_uid != geteuid())
        return error_set(err, ERROR_FAILED, "%s belongs to another user", path);
    return (status.st_mode & 077) == 0 || fchmod(folder, 0700) == 0 || error_errno(err, "cannot make %s private", path);
}

bool folders_prepare(const struct folders *folders, struct error *err)
{
    const char *paths[] = {folders->state,  folders->audit,    folders->journal, folders->salts,
                           folders->undo,   folders->landings, folders->scratch, folders->sockets,
                           folders->caches, folders->staging,  folders->made,    folders->drafts};
    for (size_t i = 0; i < COUNT_OF(paths); i++)
        if (!make_private(paths[i], err))
            return error_prefix(err, "Holdfast needs a state folder of your own (XDG_STATE_HOME moves it)");
    return true;
}

/* Another instance holds it for an instant, unless it was stopped in that instant. */
static bool lock_scratch(int folder, const char *path, struct error *err)
{
    enum { PATIENCE_MS = 5000 };
    for (int64_t deadline = clock_steady_ms() + PATIENCE_MS; flock(folder, LOCK_EX | LOCK_NB) != 0; poll(NULL, 0, 1)) {
        if (errno != EWOULDBLOCK)
            return error_errno(err, "cannot lock %s", path);
        if (clock_steady_ms() > deadline)
            return error_set(err, ERROR_FAILED,
                             "another Holdfast keeps %s locked; if it is stopped, continue or end it", path);
    }
    return true;
}

bool folders_remove_scratch(const char *path, struct error *err)
{
    AUTO_FREE char *jobs = string_format("%s/" SCRATCH_JOBS, path);
    return (rmdir(jobs) != 0 && errno != ENOENT) || tree_remove(AT_FDCWD, path, err);
}

/* What cannot be removed now is tried again by the next run, and is no reason to stop this one. */
static void remove_dead_runs(const struct folders *folders, const struct strings *names)
{
    for (size_t i = 0; i < names->count; i++) {
        AUTO_FREE char *path = string_format("%s/%s", folders->scratch, names->items[i]);
        AUTO_FD int folder = open_folder(AT_FDCWD, path, O_NOFOLLOW);
        if (folder < 0 || flock(folder, LOCK_EX | LOCK_NB) != 0)
            continue;
        local_remove(folders->sockets, names->items[i]);
        (void)!folders_remove_scratch(path, NULL);
    }
}

bool folders_claim_scratch(char **path, int *lock, const struct folders *folders, const char *run_id, struct error *err)
{
    /* The parent's lock keeps a run from listing a folder that another has made and not yet locked. */
    AUTO_FD int scratch = open_folder(AT_FDCWD, folders->scratch, 0);
    if (scratch < 0)
        return error_errno(err, "cannot open %s", folders->scratch);
    AUTO_STRINGS struct strings others = {0};
    if (!lock_scratch(scratch, folders->scratch, err) || !fd_list(&others, scratch, folders->scratch, err))
        return false;
    AUTO_FD int own = mkdirat(scratch, run_id, 0700) == 0 ? open_folder(scratch, run_id, O_NOFOLLOW) : -1;
    if (own < 0 || flock(own, LOCK_EX | LOCK_NB) != 0)
        return error_errno(err, "cannot create the folder %s/%s", folders->scratch, run_id);
    (void)flock(scratch, LOCK_UN);
    remove_dead_runs(folders, &others);
    *path = string_format("%s/%s", folders->scratch, run_id);
    *lock = fd_take(&own);
    return true;
}

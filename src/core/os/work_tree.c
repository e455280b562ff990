#include "core/os/work_tree.h"

#include "core/base/strings.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool work_tree_has(struct stat *status, const char *folder, const char *name)
{
    AUTO_FREE char *path = string_format("%s/%s", folder, name);
    return lstat(path, status) == 0;
}

/* Another user's .git in a shared parent such as /tmp must not widen the workspace to that parent. */
static bool work_tree_is_at(const char *folder, uid_t start_owner)
{
    struct stat git;
    struct stat within;
    if (!work_tree_has(&git, folder, ".git") || (git.st_uid != geteuid() && git.st_uid != start_owner))
        return false;
    /* HEAD can be removed unasked, and the config cannot. That must not put the root's policy out of a run's sight. */
    if (S_ISDIR(git.st_mode))
        return work_tree_has(&within, folder, ".git/HEAD") || work_tree_has(&within, folder, ".git/config");
    return S_ISREG(git.st_mode);
}

bool work_tree_find(char **start, char **top, const char *folder, struct error *err)
{
    struct stat status;
    *top = NULL;
    *start = realpath(folder, NULL);
    if (!*start || stat(*start, &status) != 0)
        return error_set(err, ERROR_USAGE, "cannot use %s as the workspace: %s", folder, strerror(errno));
    if (!S_ISDIR(status.st_mode))
        return error_set(err, ERROR_USAGE, "cannot use %s as the workspace: it is not a folder", folder);
    AUTO_FREE char *candidate = string_copy(*start);
    while (!work_tree_is_at(candidate, status.st_uid)) {
        char *slash = strrchr(candidate, '/');
        if (!slash)
            return true;
        *slash = '\0';
    }
    *top = string_copy(*candidate ? candidate : "/");
    return true;
}

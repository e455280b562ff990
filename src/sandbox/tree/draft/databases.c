#include "sandbox/tree/draft/databases.h"

#include "core/os/descriptor.h"
#include "sandbox/tree/workspace/beneath.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

enum { SMALLEST_PAGE = 512 };

const char *const databases_endings[] = {"-wal", "-shm", "-journal", NULL};
const char *const databases_log_endings[] = {"-wal", "-journal", NULL};

struct view databases_stem(const char *name)
{
    for (const char *const *ending = databases_endings; *ending; ending++)
        if (view_ends(view_of(name), *ending))
            return (struct view){name, strlen(name) - strlen(*ending)};
    return VIEW("");
}

struct view databases_group(const char *name)
{
    return databases_stem(name).len ? databases_stem(name) : view_of(name);
}

bool databases_is_one(int folder, const char *leaf, const struct stat *status)
{
    static const char heading[] = "SQLite format 3";
    char start[sizeof heading];
    AUTO_FD int fd =
        S_ISREG(status->st_mode) && status->st_size % SMALLEST_PAGE == 0 ? beneath_open(folder, leaf, 0) : -1;
    return fd >= 0 && read(fd, start, sizeof start) == sizeof start && memcmp(start, heading, sizeof start) == 0;
}

bool databases_is_at(int folder, const char *leaf)
{
    struct stat status;
    return fstatat(folder, leaf, &status, AT_SYMLINK_NOFOLLOW) == 0 && databases_is_one(folder, leaf, &status);
}

bool databases_look(struct stat *status, int root, const char *name)
{
    const char *leaf;
    AUTO_FD int folder = *name ? beneath_parent(root, name, &leaf) : -1;
    return folder >= 0 && fstatat(folder, leaf, status, AT_SYMLINK_NOFOLLOW) == 0 &&
           databases_is_one(folder, leaf, status);
}

bool databases_has_log(int folder, const char *leaf)
{
    for (const char *const *ending = databases_log_endings; *ending; ending++) {
        AUTO_FREE char *log = string_format("%s%s", leaf, *ending);
        struct stat status;
        if (fstatat(folder, log, &status, AT_SYMLINK_NOFOLLOW) == 0 && S_ISREG(status.st_mode) && status.st_size)
            return true;
    }
    return false;
}

bool databases_is_logged(int folder, const char *leaf)
{
    AUTO_FREE char *stem = view_copy(databases_group(leaf));
    return databases_is_at(folder, stem) && databases_has_log(folder, stem);
}

#include "sandbox/tree/draft/databases.h"

#include "core/os/descriptor.h"
#include "sandbox/tree/workspace/beneath.h"

#include <string.h>
#include <unistd.h>

enum { SMALLEST_PAGE = 512 };

const char *const databases_endings[] = {"-wal", "-shm", "-journal", NULL};

struct view databases_stem(const char *name)
{
    for (const char *const *ending = databases_endings; *ending; ending++)
        if (view_ends(view_of(name), *ending))
            return (struct view){name, strlen(name) - strlen(*ending)};
    return VIEW("");
}

bool databases_is_one(int folder, const char *leaf, const struct stat *status)
{
    static const char heading[] = "SQLite format 3";
    char start[sizeof heading];
    AUTO_FD int fd =
        S_ISREG(status->st_mode) && status->st_size % SMALLEST_PAGE == 0 ? beneath_open(folder, leaf, 0) : -1;
    return fd >= 0 && read(fd, start, sizeof start) == sizeof start && memcmp(start, heading, sizeof start) == 0;
}

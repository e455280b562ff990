#include "sandbox/tree/workspace/use.h"

#include "core/os/file.h"
#include "sandbox/tree/workspace/beneath.h"
#include "sandbox/tree/workspace/change.h"

#include <fcntl.h>
#include <unistd.h>

void writer_search_free(struct writer_search *search)
{
    map_free(&search->files, NULL);
}

enum writers writer_search_ask(struct writer_search *search, int folder, const char *leaf, const struct stat *status)
{
    if (!S_ISREG(status->st_mode))
        return WRITERS_NONE;
    enum writers writers = holders_ask_kernel(folder, leaf);
    if (writers != WRITERS_UNKNOWN)
        return writers;
    if (!search->listed)
        search->failed = !holders_ask_deputy(search->deputy, &search->files, true);
    search->listed = true;
    return search->failed || holders_include(&search->files, status) ? WRITERS_SOME : WRITERS_UNKNOWN;
}

bool use_keeps_file(const struct change *change, const struct stat *status)
{
    return change_is_touch(change) || (change_is_chmod(change) && status->st_nlink == 1 &&
                                       status->st_uid == geteuid() && !(status->st_mode & 07000));
}

static struct use use_of(struct writer_search *search, const struct root *root, const struct change *change)
{
    const char *leaf;
    struct stat status;
    AUTO_FD int parent = beneath_parent(root->fd, change->place.relative, &leaf);
    if (parent < 0 || fstatat(parent, leaf, &status, AT_SYMLINK_NOFOLLOW) != 0 || use_keeps_file(change, &status))
        return (struct use){0};
    /* Root can give the new file to the old owner, and refill.h keeps one that this user may write. */
    bool foreign = status.st_uid != geteuid() && geteuid() != 0;
    if (foreign && change->after.kind == NODE_FILE && status.st_nlink == 1)
        foreign = faccessat(parent, leaf, W_OK, AT_EACCESS) != 0;
    return (struct use){.written = writer_search_ask(search, parent, leaf, &status) == WRITERS_SOME,
                        .foreign = foreign,
                        .linked = status.st_nlink > 1};
}

void workspace_find_use(struct workspace *workspace, struct changes *changes)
{
    CLEANUP(writer_search_free) struct writer_search search = {.deputy = workspace->deputy};
    for (struct change *change = changes->items; change != END_OF(changes->items, changes->count); change++)
        if (change->before.kind == NODE_FILE)
            change->use = use_of(&search, &workspace->layout.roots[change->place.root], change);
}

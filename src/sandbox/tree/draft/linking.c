#include "sandbox/tree/draft/linking.h"

#include "core/os/file.h"
#include "sandbox/tree/harvest/harvest.h"
#include "sandbox/tree/workspace/beneath.h"
#include "sandbox/tree/workspace/roots.h"
#include "sandbox/tree/workspace/stack.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

static int linking_make_folder(int parent, const char *leaf, bool opaque)
{
    AUTO_FD int folder = mkdirat(parent, leaf, 0700) == 0 ? beneath_open(parent, leaf, O_DIRECTORY) : -1;
    return folder >= 0 && stack_mark_folder(folder, opaque) ? fd_take(&folder) : -1;
}

static bool linking_copy_entry(int from_folder, const char *from, int to_folder, const char *to, int depth)
{
    struct stat status;
    if (fstatat(from_folder, from, &status, AT_SYMLINK_NOFOLLOW) != 0)
        return false;
    if (stack_is_whiteout(&status))
        return stack_make_whiteout(to_folder, to);
    if (!S_ISDIR(status.st_mode))
        return linkat(from_folder, from, to_folder, to, 0) == 0;
    errno = ELOOP;
    AUTO_FD int source = depth <= HARVEST_MAX_DEPTH ? beneath_open(from_folder, from, O_DIRECTORY) : -1;
    AUTO_STRINGS struct strings leaves = {0};
    bool opaque = false;
    if (source < 0 || !stack_read_opaque(&opaque, source) || !fd_list(&leaves, source, from, NULL))
        return false;
    AUTO_FD int copy = linking_make_folder(to_folder, to, opaque);
    for (size_t i = 0; copy >= 0 && i < leaves.count; i++)
        if (!linking_copy_entry(source, leaves.items[i], copy, leaves.items[i], depth + 1))
            return false;
    const struct timespec times[] = {{.tv_nsec = UTIME_OMIT}, status_modified(&status)};
    return copy >= 0 && fchmod(copy, status.st_mode & 07777) == 0 && futimens(copy, times) == 0;
}

static int linking_reach(int root, const char *name, const char **leaf)
{
    int parent = beneath_parent(root, name, leaf);
    if (parent >= 0 || errno != ENOENT || !path_parent_length(view_of(name)))
        return parent;
    AUTO_FREE char *above = view_copy((struct view){name, path_parent_length(view_of(name))});
    const char *own;
    AUTO_FD int outer = linking_reach(root, above, &own);
    AUTO_FD int made = outer >= 0 ? linking_make_folder(outer, own, false) : -1;
    return made >= 0 && fchmod(made, 0755) == 0 ? beneath_parent(root, name, leaf) : -1;
}

bool linking_copy(int from_folder, const char *from, int to_folder, const char *to)
{
    const char *from_leaf;
    const char *to_leaf;
    AUTO_FD int source = beneath_parent(from_folder, from, &from_leaf);
    AUTO_FD int target = source >= 0 ? linking_reach(to_folder, to, &to_leaf) : -1;
    return target >= 0 && linking_copy_entry(source, from_leaf, target, to_leaf, 0);
}

bool linking_remove(int folder, const char *name)
{
    const char *leaf;
    AUTO_FD int parent = beneath_parent(folder, name, &leaf);
    if (parent < 0)
        return errno == ENOENT || errno == ENOTDIR || errno == ELOOP;
    return tree_remove(parent, leaf, NULL);
}

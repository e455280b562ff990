#include "sandbox/helper/linux/renames.h"

#include "core/os/file.h"
#include "sandbox/helper/linux/rebuild.h"
#include "sandbox/plan/plan.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <linux/openat2.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/syscall.h>
#include <unistd.h>

struct entry {
    int parent;
    char *name;
};

static void entry_free(struct entry *entry)
{
    fd_close(&entry->parent);
    free(entry->name);
}

static int open_start(pid_t caller, struct rename_end end)
{
    if (end.path[0] == '/')
        return -1;
    AUTO_FREE char *path = end.folder == AT_FDCWD ? string_format("/proc/%d/cwd", caller)
                                                  : string_format("/proc/%d/fd/%d", caller, end.folder);
    return open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
}

static bool find_entry(struct entry *entry, pid_t caller, struct rename_end end)
{
    AUTO_FREE char *path = string_copy(end.path);
    for (size_t length = strlen(path); length && path[length - 1] == '/';)
        path[--length] = '\0';
    char *slash = strrchr(path, '/');
    char *name = slash ? slash + 1 : path;
    if (!*name || string_equal(name, ".") || string_equal(name, ".."))
        return false;
    entry->name = string_copy(name);
    *name = '\0';
    /* The links in /proc would be followed with the rights that this process has over itself. */
    struct open_how how = {.flags = O_PATH | O_DIRECTORY | O_CLOEXEC, .resolve = RESOLVE_NO_MAGICLINKS};
    AUTO_FD int start = open_start(caller, end);
    entry->parent = (int)syscall(SYS_openat2, start, slash ? path : ".", &how, sizeof how);
    return entry->parent >= 0;
}

static bool is_folder(const struct entry *entry)
{
    struct stat status;
    return fstatat(entry->parent, entry->name, &status, AT_SYMLINK_NOFOLLOW) == 0 && S_ISDIR(status.st_mode);
}

static bool rename_on_one_overlay(int first, int second)
{
    struct statfs system;
    struct statx one;
    struct statx other;
    return fstatfs(first, &system) == 0 && system.f_type == OVERLAYFS_SUPER_MAGIC &&
           statx(first, "", AT_EMPTY_PATH, STATX_MNT_ID, &one) == 0 &&
           statx(second, "", AT_EMPTY_PATH, STATX_MNT_ID, &other) == 0 && one.stx_mnt_id == other.stx_mnt_id;
}

static int rename_prepare(const struct entry *entry)
{
    if (!is_folder(entry) || rebuild_folder(entry->parent, entry->name) != REBUILT_HOLDS_MOUNT)
        return 0;
    struct pollfd errors = {.fd = DESCRIPTOR_ERRORS, .events = POLLOUT};
    if (poll(&errors, 1, 0) == 1)
        dprintf(DESCRIPTOR_ERRORS, "holdfast: %s holds a denied or hidden path, so a command cannot rename it\n",
                entry->name);
    return EACCES;
}

int renames_prepare(pid_t caller, struct rename_end from, struct rename_end to, bool exchange)
{
    CLEANUP(entry_free) struct entry source = {.parent = -1};
    CLEANUP(entry_free) struct entry target = {.parent = -1};
    if (!find_entry(&source, caller, from) || !(exchange || is_folder(&source)) || !find_entry(&target, caller, to) ||
        !rename_on_one_overlay(source.parent, target.parent))
        return 0;
    int refusal = rename_prepare(&source);
    return refusal || !exchange ? refusal : rename_prepare(&target);
}

#include "sandbox/reader/git/linux/grants.h"

#include "core/os/file.h"

#include <fcntl.h>
#include <linux/landlock.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

void grants_init(struct grants *grants, int ruleset, const struct strings *withheld)
{
    *grants = (struct grants){.ruleset = ruleset};
    for (size_t i = 0; withheld && i < withheld->count; i++) {
        struct view path = view_of(withheld->items[i]);
        (void)map_slot(&grants->withheld, path);
        for (size_t end = 0; end < path.len; end++)
            if (path.data[end] == '/')
                (void)map_slot(&grants->split, view_slice(path, 0, size_max(end, 1)));
    }
}

void grants_free(struct grants *grants)
{
    map_free(&grants->withheld, NULL);
    map_free(&grants->split, NULL);
}

static void grants_add_rule(const struct grants *grants, int fd, uint64_t rights)
{
    struct landlock_path_beneath_attr rule = {.allowed_access = rights, .parent_fd = fd};
    if (rights)
        (void)syscall(SYS_landlock_add_rule, grants->ruleset, LANDLOCK_RULE_PATH_BENEATH, &rule, 0);
}

/* These decide what git says of the readable files beside them, and `paths.allow` seldom lists them. Git prints no
 * line of one. A second name could be a secret's. */
static bool is_rule_file(int fd, struct view path)
{
    struct stat status;
    return (view_ends(path, "/.gitignore") || view_ends(path, "/.gitattributes") || view_ends(path, "/.gitmodules")) &&
           fstat(fd, &status) == 0 && S_ISREG(status.st_mode) && status.st_nlink == 1;
}

static void grants_descend(const struct grants *grants, int fd, const char *path, uint64_t rights)
{
    if (map_has(&grants->withheld, view_of(path)) && !is_rule_file(fd, view_of(path)))
        return;
    if (!map_has(&grants->split, view_of(path))) {
        grants_add_rule(grants, fd, rights);
        return;
    }
    AUTO_FD int folder = openat(fd, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    AUTO_STRINGS struct strings names = {0};
    if (folder < 0 || !fd_list(&names, folder, path, NULL))
        return;
    for (size_t i = 0; i < names.count; i++) {
        /* A rule on a link itself gives nothing. */
        AUTO_FD int entry = openat(folder, names.items[i], O_PATH | O_NOFOLLOW | O_CLOEXEC);
        AUTO_FREE char *below = string_format("%s/%s", string_equal(path, "/") ? "" : path, names.items[i]);
        if (entry >= 0)
            grants_descend(grants, entry, below, rights);
    }
}

static bool grants_lies_in_withheld(const struct grants *grants, struct view path)
{
    for (size_t end = 1; end < path.len; end++)
        if (path.data[end] == '/' && map_has(&grants->withheld, view_slice(path, 0, end)))
            return true;
    return false;
}

void grants_add(const struct grants *grants, const char *path, uint64_t rights)
{
    AUTO_FREE char *real = realpath(path, NULL);
    AUTO_FD int fd = real ? open(real, O_PATH | O_NOFOLLOW | O_CLOEXEC) : -1;
    if (fd < 0 || grants_lies_in_withheld(grants, view_of(real)))
        return;
    /* Git lists the folders on the way to a hole, and that right cannot stop short of the hole. */
    grants_add_rule(grants, fd, rights & LANDLOCK_ACCESS_FS_READ_DIR);
    grants_descend(grants, fd, real, rights & ~(uint64_t)LANDLOCK_ACCESS_FS_READ_DIR);
}

/* land_driver WORKSPACE STATE [UPPER]
 * With UPPER, makes each path on standard input (each ends with a NUL) what it is in UPPER, and prints the milliseconds
 * that the landing took. Without, recovers, and prints each outcome followed by its conflicts. */
#include "sandbox/tree/workspace/land.h"
#include "core/os/clock.h"
#include "core/os/file.h"
#include "sandbox/tree/workspace/beneath.h"
#include "sandbox/tree/workspace/change.h"
#include "sandbox/tree/workspace/node.h"
#include "sandbox/tree/workspace/recover.h"
#include "sandbox/tree/workspace/roots.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>

static bool print_recovery(void *context, const struct recovery *recovery)
{
    puts(recovery->completed ? "completed" : "rolled_back");
    for (size_t i = 0; i < recovery->conflicts.count; i++)
        puts(recovery->conflicts.items[i]);
    return fflush(stdout) == 0;
}

static bool propose(struct change *change, struct workspace *workspace, const char *upper, struct view name,
                    struct error *err)
{
    change->place = (struct place){.relative = view_copy(name), .name = view_copy(name)};
    change->exact_mode = true;
    AUTO_FREE char *path = path_join(upper, change->place.name);
    struct stat status;
    if (!workspace_examine(workspace, &change->before, &change->place, err))
        return false;
    if (lstat(path, &status) != 0)
        return errno == ENOENT || errno == ENOTDIR || error_errno(err, "cannot examine %s", path);
    AUTO_FD int folder = open(upper, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (!node_examine(&change->after, &status, folder, change->place.name, -1, path, err))
        return false;
    change->modified = status_modified(&status);
    change->source = change->after.kind == NODE_FOLDER ? NULL : string_copy(path);
    change->source_movable = true;
    return true;
}

static bool land(struct workspace *workspace, const struct landing_setup *setup, const char *upper, struct error *err)
{
    AUTO_BUF struct buf input = {0};
    AUTO_CHANGES struct changes changes = {0};
    if (!fd_read_all(&input, 0, MIB(64), "the list of paths", err))
        return false;
    struct view rest = buf_view(&input);
    for (struct view name; view_split(&rest, '\0', &name);)
        if (!propose(ARRAY_PUSH(changes.items, changes.count), workspace, upper, name, err))
            return false;
    int64_t start = clock_steady_ms();
    if (!workspace_land(workspace, &changes, setup, err))
        return false;
    printf("%lld\n", (long long)(clock_steady_ms() - start));
    return true;
}

int main(int count, char **arguments)
{
    if (count < 3)
        return STATUS_USAGE;
    AUTO_FREE char *journals = path_join(arguments[2], "landings");
    AUTO_FREE char *keep = path_join(arguments[2], "objects");
    AUTO_FREE char *staging = path_join(arguments[2], "staging");
    struct workspace *workspace = NULL;
    struct error err = {0};
    bool done =
        workspace_open(&workspace, arguments[1], NULL, &err) &&
        (count > 3 ? land(workspace, &(struct landing_setup){.journals = journals, .keep = keep, .staging = staging},
                          arguments[3], &err)
                   : workspace_recover(workspace, journals, print_recovery, NULL, &err));
    workspace_close(workspace);
    if (!done)
        (void)fprintf(stderr, "%s\n", err.message);
    return done ? STATUS_DONE : STATUS_ERROR;
}

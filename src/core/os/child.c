#include "core/os/child.h"

#include "core/os/file.h"
#include "core/os/process.h"

#include <errno.h>
#include <signal.h>
#include <sys/wait.h>

bool child_spawn(struct child *child, const char *folder, const char *program, const struct strings *arguments,
                 const struct strings *environment, struct error *err)
{
    int ends[2];
    if (!fd_socket_pair(ends, err))
        return false;
    AUTO_FD int ours = ends[0];
    AUTO_FD int theirs = ends[1];
    AUTO_FREE char *path = string_format("%s/%s", folder, program);
    AUTO_STRINGS struct strings words = {0};
    strings_add(&words, program);
    if (arguments)
        strings_extend(&words, arguments);
    const struct spawn spawn = {.path = path,
                                .arguments = words.items,
                                .environment = environment ? environment->items : NULL,
                                .fds = (const int[]){-1, -1, -1, theirs},
                                .fd_count = CHILD_CHANNEL_FD + 1};
    if (!process_spawn(&child->pid, &spawn, err))
        return err->kind == ERROR_NOT_FOUND
                   ? error_set(err, ERROR_FAILED, "%s is missing; install Holdfast again", path)
                   : false;
    child->fd = fd_take(&ours);
    return true;
}

void child_end(const struct child *child)
{
    if (child->pid <= 0)
        return;
    kill(child->pid, SIGKILL);
    while (waitpid(child->pid, NULL, 0) < 0 && errno == EINTR)
        continue;
}

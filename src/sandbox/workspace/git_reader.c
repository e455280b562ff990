#include "sandbox/workspace/git_reader.h"

#include "core/os/clock.h"
#include "core/os/file.h"
#include "core/os/process.h"
#include "sandbox/workspace/roots.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

/* POSIX's name for the field, which macOS spells differently. */
#ifdef __APPLE__
#define st_ctim st_ctimespec
#endif

enum { TIME_LIMIT_MS = 3000 };
#define MAX_ANSWER MIB(128)

/* The one that holds the index: a linked work tree's own, if there is one. */
static char *git_directory(const struct layout *layout)
{
    const struct root *best = &layout->roots[0];
    for (size_t i = 1; i < layout->root_count; i++)
        if (strlen(layout->roots[i].prefix) > strlen(best->prefix))
            best = &layout->roots[i];
    return string_format("%s%s", best->path, *best->prefix ? "" : "/.git");
}

uint64_t workspace_index_stamp(const struct workspace *workspace)
{
    AUTO_FREE char *folder = git_directory(workspace_layout(workspace));
    AUTO_FREE char *path = string_format("%s/index", folder);
    struct stat status;
    if (stat(path, &status) != 0)
        return 0;
    return (uint64_t)status.st_ctim.tv_sec * 1000000000U + (uint64_t)status.st_ctim.tv_nsec;
}

static bool collect(struct buf *answer, int fd, int64_t deadline, struct error *err)
{
    for (int64_t left; (left = deadline - clock_steady_ms()) > 0;) {
        struct pollfd wanted = {.fd = fd, .events = POLLIN};
        if (poll(&wanted, 1, (int)left) <= 0)
            continue;
        ssize_t count = read(fd, buf_reserve(answer, KIB(64)), KIB(64));
        buf_commit(answer, count < 0 ? 0 : (size_t)count);
        if (count == 0)
            return true;
        if (count < 0 && errno != EINTR)
            return error_errno(err, "cannot hear the git reader");
        if (answer->len > MAX_ANSWER)
            return error_set(err, ERROR_LIMIT, "the repository lists over %zu MiB of names", MAX_ANSWER >> 20);
    }
    return error_set(err, ERROR_TIMEOUT, "reading the repository took over %d seconds", TIME_LIMIT_MS / 1000);
}

/* A process whose pipes have closed is exiting with its own status, which a signal no longer changes. */
static bool end_reader(pid_t pid)
{
    int status = -1;
    kill(pid, SIGKILL);
    while (waitpid(pid, &status, 0) < 0 && errno == EINTR)
        continue;
    return status == 0;
}

static bool hear_reader(struct buf *answer, pid_t pid, int output, int errors, struct error *err)
{
    int64_t deadline = clock_steady_ms() + TIME_LIMIT_MS;
    AUTO_BUF struct buf said = {0};
    bool whole = collect(answer, output, deadline, err) && collect(&said, errors, deadline, err);
    bool succeeded = end_reader(pid);
    struct view cause = said.len ? view_trim(buf_view(&said)) : VIEW("the git reader ended early");
    return whole && (succeeded || error_set(err, ERROR_FAILED, "cannot read the repository: %.*s",
                                            VIEW_ARGS(view_slice(cause, 0, view_find_byte(cause, '\n')))));
}

bool workspace_ask_git(struct workspace *workspace, struct buf *answer, const char *job, struct error *err)
{
    const struct layout *layout = workspace_layout(workspace);
    AUTO_STRINGS struct strings arguments = {0};
    int helpers_length = (int)(strrchr(workspace->reader, '/') - workspace->reader);
    strings_take(&arguments, string_format("%.*s/holdfast-git", helpers_length, workspace->reader));
    strings_add(&arguments, job);
    strings_take(&arguments, git_directory(layout));
    for (size_t i = 0; i < layout->root_count; i++)
        strings_add(&arguments, layout->roots[i].path);

    int output[2] = {-1, -1};
    int errors[2] = {-1, -1};
    pid_t pid = 0;
    bool started = fd_pipe(output, err) && fd_pipe(errors, err) &&
                   process_spawn(&pid,
                                 &(struct spawn){.path = arguments.items[0],
                                                 .arguments = arguments.items,
                                                 .fds = (int[]){-1, output[1], errors[1]},
                                                 .fd_count = 3},
                                 err);
    AUTO_FD int heard = output[0];
    AUTO_FD int said = errors[0];
    fd_close(&output[1]);
    fd_close(&errors[1]);
    return started && hear_reader(answer, pid, heard, said, err);
}

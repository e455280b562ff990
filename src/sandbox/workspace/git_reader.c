#include "sandbox/workspace/git_reader.h"

#include "core/os/child.h"
#include "core/os/clock.h"
#include "core/os/file.h"
#include "core/os/process.h"
#include "sandbox/workspace/roots.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/stat.h>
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

static bool collect(struct buf *answer, int fd, struct error *err)
{
    int64_t deadline = clock_steady_ms() + TIME_LIMIT_MS;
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

/* The reader says why it failed on its standard error, and is silent otherwise. */
static bool check_silence(int fd, struct error *err)
{
    AUTO_BUF struct buf said = {0};
    if (!fd_read_all(&said, fd, KIB(64), "the git reader's message", err))
        return false;
    struct view cause = view_trim(buf_view(&said));
    return !cause.len || error_set(err, ERROR_FAILED, "cannot read the repository: %.*s",
                                   VIEW_ARGS(view_slice(cause, 0, view_find_byte(cause, '\n'))));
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
    struct child reader = {.fd = -1};
    bool started = fd_pipe(output, err) && fd_pipe(errors, err) &&
                   process_spawn(&reader.pid,
                                 &(struct spawn){.path = arguments.items[0],
                                                 .arguments = arguments.items,
                                                 .fds = (int[]){-1, output[1], errors[1]},
                                                 .fd_count = 3},
                                 err);
    AUTO_FD int heard = output[0];
    AUTO_FD int said = errors[0];
    fd_close(&output[1]);
    fd_close(&errors[1]);
    if (!started)
        return false;
    bool whole = collect(answer, heard, err);
    child_end(&reader);
    /* Half a name could be another file's whole one. */
    return whole && check_silence(said, err) &&
           (!answer->len || answer->data[answer->len - 1] == '\0' ||
            error_set(err, ERROR_FAILED, "the git reader ended early"));
}

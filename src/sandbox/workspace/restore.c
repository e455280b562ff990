#include "sandbox/workspace/restore.h"

#include "core/os/clock.h"
#include "core/os/file.h"
#include "core/os/process.h"
#include "sandbox/workspace/beneath.h"
#include "sandbox/workspace/node.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MERGE_LIMIT_MS = 5000, FIRST_TEXT = 3, FD_COUNT = 6 };

bool workspace_entries(struct workspace *workspace, struct strings *names, const struct place *place, struct error *err)
{
    AUTO_FD int folder = beneath_open(workspace->layout.roots[place->root].fd, place->relative, O_DIRECTORY);
    return folder >= 0 ? fd_list(names, folder, place->name, err) : open_failure(place->name, err);
}

/* A file without a name, to be read from its start. */
static bool hold_text(int *fd, struct view text, const char *scratch, struct error *err)
{
    AUTO_FREE char *path = string_format("%s/merge.XXXXXX", scratch);
    *fd = mkostemp(path, O_CLOEXEC);
    if (*fd < 0 || unlink(path) != 0)
        return error_errno(err, "cannot write in %s", scratch);
    return fd_write_all(*fd, text, path, err) && (lseek(*fd, 0, SEEK_SET) == 0 || error_errno(err, "cannot merge"));
}

static bool hear_merge(struct buf *merged, pid_t pid, int output, struct error *err)
{
    int64_t deadline = clock_steady_ms() + MERGE_LIMIT_MS;
    ssize_t count = -1;
    for (int64_t left; count != 0 && merged->len <= WORKSPACE_MAX_FILE && (left = deadline - clock_steady_ms()) > 0;) {
        if (poll(&(struct pollfd){.fd = output, .events = POLLIN}, 1, (int)left) <= 0)
            continue;
        count = read(output, buf_reserve(merged, KIB(64)), KIB(64));
        buf_commit(merged, count < 0 ? 0 : (size_t)count);
    }
    int status = -1;
    kill(pid, SIGKILL);
    while (waitpid(pid, &status, 0) < 0 && errno == EINTR)
        continue;
    return (count == 0 && status == 0) || error_set(err, ERROR_STALE, "the edits cannot be merged");
}

bool workspace_merge(struct workspace *workspace, struct buf *merged, const struct view texts[3], const char *scratch,
                     struct error *err)
{
    int helpers_length = (int)(strrchr(workspace->reader, '/') - workspace->reader);
    AUTO_FREE char *program = string_format("%.*s/holdfast-git", helpers_length, workspace->reader);
    int fds[FD_COUNT] = {-1, -1, -1, -1, -1, -1};
    int ends[2] = {-1, -1};
    bool started = fd_pipe(ends, err);
    AUTO_FD int output = ends[0];
    fds[STDOUT_FILENO] = ends[1];
    for (size_t i = FIRST_TEXT; i < FD_COUNT; i++)
        started = started && hold_text(&fds[i], texts[i - FIRST_TEXT], scratch, err);
    pid_t pid = 0;
    char *arguments[] = {program, (char[]){"merge"}, NULL};
    const struct spawn spawn = {.path = program, .arguments = arguments, .fds = fds, .fd_count = FD_COUNT};
    started = started && process_spawn(&pid, &spawn, err);
    for (size_t i = 0; i < FD_COUNT; i++)
        fd_close(&fds[i]);
    return started && hear_merge(merged, pid, output, err);
}

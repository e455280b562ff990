#include "ui/headless/input.h"

#include "core/base/strings.h"
#include "core/os/clock.h"
#include "core/os/file.h"

#include <errno.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

enum { PATIENCE_MS = 3000 };
#define MAX_INPUT_BYTES MIB(8)
#define READ_SIZE KIB(64)

/* Where there is no such flag, a peer that has stopped writing shows as POLLHUP. */
#ifndef POLLRDHUP
#define POLLRDHUP POLLHUP
#endif

enum input_state input_wait(int gate, int wait_ms)
{
    struct pollfd watched[] = {{.fd = STDIN_FILENO, .events = POLLIN}, {.fd = gate, .events = POLLRDHUP}};
    if (poll(watched, COUNT_OF(watched), wait_ms) <= 0)
        return INPUT_NONE;
    return watched[1].revents ? INPUT_RUN_ENDED : INPUT_READY;
}

bool input_stays_silent(int gate)
{
    int64_t deadline_ms = clock_steady_ms() + PATIENCE_MS;
    for (int64_t left_ms = PATIENCE_MS; left_ms > 0; left_ms = deadline_ms - clock_steady_ms())
        if (input_wait(gate, (int)left_ms) != INPUT_NONE)
            return false;
    return true;
}

void input_warn(const char *warning)
{
    AUTO_FREE char *line = string_format("holdfast: warning: %s\n", warning);
    bool written = fd_write_all(STDERR_FILENO, view_of(line), "standard error", NULL);
    (void)written; /* `run` can do without its standard error. */
}

bool input_read(struct buf *bytes, int gate, bool asked, struct error *err)
{
    int64_t warn_at_ms = asked ? 0 : clock_steady_ms() + PATIENCE_MS;
    while (bytes->len <= MAX_INPUT_BYTES) {
        if (warn_at_ms && clock_steady_ms() >= warn_at_ms) {
            input_warn("waiting for the end of standard input, to attach it; if it is not meant for this run, use "
                       "</dev/null");
            warn_at_ms = 0;
        }
        enum input_state state = input_wait(gate, warn_at_ms ? PATIENCE_MS : -1);
        if (state == INPUT_RUN_ENDED)
            return error_set(err, ERROR_INTERRUPTED, "the run ended before standard input did");
        if (state == INPUT_NONE)
            continue;
        ssize_t count = read(STDIN_FILENO, buf_reserve(bytes, READ_SIZE), READ_SIZE);
        /* nohup leaves standard input open for writing only. */
        if (count == 0 || (count < 0 && errno == EBADF && !asked))
            return true;
        if (count > 0)
            buf_commit(bytes, (size_t)count);
        else if (errno != EINTR && errno != EAGAIN)
            return error_errno(err, "cannot read standard input");
    }
    return error_set(err, ERROR_LIMIT,
                     "standard input is larger than %zu MiB; give a part of it, or put it in a file and name that",
                     MAX_INPUT_BYTES >> 20);
}

bool input_is_piped(void)
{
    struct stat status;
    if (fstat(STDIN_FILENO, &status) != 0)
        return false;
    return S_ISFIFO(status.st_mode) || (S_ISREG(status.st_mode) && lseek(STDIN_FILENO, 0, SEEK_CUR) < status.st_size);
}

bool input_is_unread(void)
{
    struct pollfd watched = {.fd = STDIN_FILENO, .events = POLLIN};
    return poll(&watched, 1, 0) > 0 && (watched.revents & POLLIN);
}

#include "core/os/locks.h"

#include "core/os/clock.h"

#include <errno.h>
#include <poll.h>
#include <sys/file.h>

enum { PATIENCE_MS = 10000, PAUSE_MS = 2 };

bool lock_file(int fd, enum lock_kind kind, const char *what, struct error *err)
{
    int64_t deadline = clock_steady_ms() + PATIENCE_MS;
    while (flock(fd, (kind == LOCK_KIND_SOLE ? LOCK_EX : LOCK_SH) | LOCK_NB) != 0) {
        if (errno != EWOULDBLOCK && errno != EINTR)
            return error_errno(err, "cannot lock %s", what);
        if (clock_steady_ms() > deadline)
            return error_set(err, ERROR_FAILED, "another process keeps %s locked; let it finish, or end it", what);
        poll(NULL, 0, PAUSE_MS);
    }
    return true;
}

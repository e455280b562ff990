#include "core/os/locks.h"

#include "core/os/clock.h"
#include "core/os/file.h"

#include <errno.h>
#include <fcntl.h>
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

bool lock_folder(int *lock, const char *path, enum lock_kind kind, struct error *err)
{
    *lock = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    return *lock < 0 ? error_errno(err, "cannot open %s", path) : lock_file(*lock, kind, path, err);
}

bool lock_is_held(const char *path)
{
    AUTO_FD int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC | O_NOCTTY);
    return fd >= 0 && flock(fd, LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK;
}

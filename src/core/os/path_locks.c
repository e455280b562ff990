#include "core/os/path_locks.h"

#include "core/os/descriptor.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>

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

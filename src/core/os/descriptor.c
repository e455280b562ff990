#include "core/os/descriptor.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

void fd_close(int *fd)
{
    int saved = errno;
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
    errno = saved;
}

int fd_take(int *fd)
{
    int taken = *fd;
    *fd = -1;
    return taken;
}

void fd_set_nonblocking(int fd)
{
    fcntl(fd, F_SETFL, fcntl(fd, F_GETFL) | O_NONBLOCK);
}

static bool close_on_exec(const int ends[2])
{
    return fcntl(ends[0], F_SETFD, FD_CLOEXEC) == 0 && fcntl(ends[1], F_SETFD, FD_CLOEXEC) == 0;
}

bool fd_pipe(int ends[2], struct error *err)
{
    return (pipe(ends) == 0 && close_on_exec(ends)) || error_errno(err, "cannot create a pipe");
}

bool fd_socket_pair(int ends[2], struct error *err)
{
    return (socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0 && close_on_exec(ends)) ||
           error_errno(err, "cannot create a socket pair");
}

bool fd_write_all(int fd, struct view bytes, const char *what, struct error *err)
{
    while (bytes.len) {
        ssize_t count = write(fd, bytes.data, bytes.len);
        if (count >= 0)
            bytes = view_from(bytes, (size_t)count);
        else if (errno == EAGAIN)
            poll(&(struct pollfd){.fd = fd, .events = POLLOUT}, 1, -1);
        else if (errno != EINTR)
            return error_errno(err, "cannot write %s", what);
    }
    return true;
}

#include "net/sinks/datagram.h"

#include "core/os/file.h"
#include "core/proto/address_host.h"

#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

static bool datagram_connect(int *fd, int family, const void *address, socklen_t size, struct error *err)
{
    /* The default on macOS is smaller than one message. */
    const int room = (int)KIB(256);
    AUTO_FD int made = socket(family, SOCK_DGRAM, 0);
    if (made < 0 || fcntl(made, F_SETFD, FD_CLOEXEC) != 0 || connect(made, address, size) != 0)
        return error_errno(err, "cannot connect");
    (void)setsockopt(made, SOL_SOCKET, SO_SNDBUF, &room, sizeof room);
    fd_set_nonblocking(made);
    *fd = fd_take(&made);
    return true;
}

bool datagram_open_path(int *fd, const char *path, struct error *err)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    size_t length = strlen(path);
    if (length >= sizeof address.sun_path)
        return error_set(err, ERROR_INVALID, "a socket's path has at most %zu bytes", sizeof address.sun_path - 1);
    memcpy(address.sun_path, path, length + 1);
    return datagram_connect(fd, AF_UNIX, &address, sizeof address, err);
}

bool datagram_open_address(int *fd, const struct address *address, struct error *err)
{
    struct sockaddr_in four = {.sin_family = AF_INET, .sin_port = htons(address->port)};
    if (inet_pton(AF_INET, address_host(address).name, &four.sin_addr) == 1)
        return datagram_connect(fd, AF_INET, &four, sizeof four, err);
    struct sockaddr_in6 six = {.sin6_family = AF_INET6, .sin6_port = htons(address->port)};
    memcpy(&six.sin6_addr, address->bytes, sizeof address->bytes);
    return datagram_connect(fd, AF_INET6, &six, sizeof six, err);
}

bool datagram_check(int fd, struct error *err)
{
    int pending = 0;
    socklen_t size = sizeof pending;
    if (getsockopt(fd, SOL_SOCKET, SO_ERROR, &pending, &size) == 0) {
        if (!pending)
            return true;
        errno = pending;
    }
    return error_errno(err, "cannot send");
}

char *datagram_host_name(void)
{
    char name[256] = "";
    bool usable = gethostname(name, sizeof name - 1) == 0 && *name;
    for (const char *at = name; usable && *at; at++)
        usable = *at > ' ' && *at <= '~';
    return string_copy(usable ? name : "-");
}

uint64_t datagram_inode(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISSOCK(status.st_mode) ? (uint64_t)status.st_ino : 0;
}

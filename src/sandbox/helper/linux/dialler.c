#include "sandbox/helper/linux/dialler.h"

#include "core/os/file.h"
#include "sandbox/helper/linux/namespaces.h"
#include "sandbox/launch/reports.h"

#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

enum { PATIENCE_S = 10 };

static int connect_to(const struct sockaddr *address, socklen_t length)
{
    AUTO_FD int fd = socket(address->sa_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
    const struct timeval patience = {.tv_sec = PATIENCE_S};
    bool connected = fd >= 0 && setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience) == 0 &&
                     connect(fd, address, length) == 0;
    return connected ? fd_take(&fd) : -1;
}

bool dialler_run(int *status, struct error *err)
{
    uint16_t port = 0;
    bool joined = false;
    if (read(DESCRIPTOR_CONTROL, &port, sizeof port) != (ssize_t)sizeof port)
        return error_errno(err, "cannot read the port");
    if (!namespaces_join(&joined, DESCRIPTOR_HOLDER, err))
        return false;
    /* Or the connection would go to the host's own loopback. */
    if (!joined)
        return error_set(err, ERROR_NO_SANDBOX, "commands share no loopback here");
    const struct sockaddr_in four = {
        .sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
    const struct sockaddr_in6 six = {.sin6_family = AF_INET6, .sin6_port = htons(port), .sin6_addr = in6addr_loopback};
    AUTO_FD int fd = connect_to((const struct sockaddr *)&four, sizeof four);
    /* A server that binds "localhost" may have taken only this one. */
    if (fd < 0)
        fd = connect_to((const struct sockaddr *)&six, sizeof six);
    *status = STATUS_DONE;
    return (fd >= 0 && report_send(DESCRIPTOR_CONTROL, REPORT_CONNECTED, NULL, fd)) ||
           error_errno(err, "cannot connect to port %u", port);
}

#include "core/os/decoy.h"

#include <fcntl.h>
#include <netinet/in.h>
#include <sys/socket.h>

bool decoy_listen(int *fd, uint16_t *port, struct error *err)
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    *fd = socket(AF_INET, SOCK_STREAM, 0);
    if (*fd < 0 || fcntl(*fd, F_SETFD, FD_CLOEXEC) != 0 || bind(*fd, (struct sockaddr *)&address, size) != 0 ||
        listen(*fd, 32) != 0 || getsockname(*fd, (struct sockaddr *)&address, &size) != 0)
        return error_errno(err, "cannot listen on loopback for a probe");
    *port = ntohs(address.sin_port);
    return true;
}

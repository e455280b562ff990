#include "core/os/local.h"

#include <sys/socket.h>

bool local_identify(struct identity *peer, int fd)
{
    struct ucred seen = {0};
    socklen_t size = sizeof seen;
    bool known = getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &seen, &size) == 0;
    *peer = (struct identity){seen.pid, seen.uid};
    return known;
}

#include "core/os/local.h"

#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

bool local_identify(struct identity *peer, int fd)
{
    gid_t group;
    socklen_t size = sizeof peer->pid;
    return getpeereid(fd, &peer->uid, &group) == 0 && getsockopt(fd, SOL_LOCAL, LOCAL_PEERPID, &peer->pid, &size) == 0;
}

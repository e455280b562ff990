#include "core/os/local.h"

/* POSIX has no way to ask, so every peer is refused. */
bool local_identify(struct identity *peer, int fd)
{
    (void)peer;
    (void)fd;
    return false;
}

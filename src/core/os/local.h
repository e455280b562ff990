/* Named Unix sockets, and who is at their other end. Descriptors are close-on-exec, non-blocking and the caller's. */
#pragma once

#include "core/base/error.h"

#include <sys/types.h>

struct identity {
    pid_t pid;
    uid_t uid;
};

/* Listens or connects. `folder` may be longer than an address can hold, since it is entered during the call.
 * ERROR_NOT_FOUND if nothing listens there. */
MUST_USE bool local_open(int *fd, const char *folder, const char *name, bool listening, struct error *err);
void local_remove(const char *folder, const char *name);
/* -1 unless the peer runs as this user. */
int local_accept(struct identity *peer, int listener);
/* One for each platform. False if the system does not tell. */
MUST_USE bool local_identify(struct identity *peer, int fd);

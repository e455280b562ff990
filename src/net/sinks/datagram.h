/* Connected datagram sockets, on which each write is one message. They are close-on-exec, non-blocking and the
 * caller's. */
#pragma once

#include "core/proto/address.h"

MUST_USE bool datagram_open_path(int *fd, const char *path, struct error *err);
MUST_USE bool datagram_open_address(int *fd, const struct address *address, struct error *err);
/* Fails if the system has heard that an earlier write on this socket, of any kind, did not arrive. */
MUST_USE bool datagram_check(int fd, struct error *err);
/* The name by which this machine signs its messages: printable ASCII without spaces, or "-". The caller frees it. */
NEVER_NULL char *datagram_host_name(void);
/* The inode of the socket at `path`, or 0. */
uint64_t datagram_inode(const char *path);

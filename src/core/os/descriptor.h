/* Open descriptors: their ownership, pipes and socket pairs. */
#pragma once

#include "core/base/buf.h"

/* Closes a descriptor variable when it leaves scope. Initialise it, with -1 if need be. */
#define AUTO_FD CLEANUP(fd_close)

/* Sets `*fd` to -1 and leaves errno alone. */
void fd_close(int *fd);
/* Hands the descriptor to the caller and leaves -1 behind. */
int fd_take(int *fd);
void fd_set_nonblocking(int fd);
/* Both are close-on-exec and blocking. */
MUST_USE bool fd_pipe(int ends[2], struct error *err);
MUST_USE bool fd_socket_pair(int ends[2], struct error *err);

/* Waits, even if `fd` is non-blocking. `what` names it in errors. */
MUST_USE bool fd_write_all(int fd, struct view bytes, const char *what, struct error *err);

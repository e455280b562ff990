/* Forks a process that has one socket to its parent and none of the parent's secrets. */
#pragma once

#include "core/os/channel.h"
#include "core/os/child.h"

typedef void child_main(struct channel *channel, const void *context);

/* Call it before reading any secret. The child keeps no descriptor but the socket; with `terminal`, also the standard
 * three and the variables that describe the terminal. It ignores the terminal's signals, and ends when `main` returns.
 */
MUST_USE bool child_start(struct child *child, bool terminal, child_main *main, const void *context, struct error *err);

/* Connects to a port on the loopback that commands share. Only a process in that network namespace can, so
 * holdfast-sandbox joins it, connects, and hands the socket back. */
#pragma once

#include "sandbox/launch/backend.h"

/* `holder` is lent. As `dial` in the sandbox's table. */
MUST_USE bool dial_start(struct loop *loop, const char *helper, int holder, uint16_t port, sandbox_dialled *done,
                         void *context, struct error *err);

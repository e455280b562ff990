/* Connects to a port on the loopback that commands share. Only a process in that network namespace can, so
 * holdfast-sandbox joins it, connects, and hands the socket back. */
#pragma once

#include "core/proto/sandbox.h"

/* `holder` is lent. As `dial` and `cancel_dial` in the sandbox's table. */
struct dial *dial_start(struct loop *loop, const char *helper, int holder, uint16_t port, dial_done *done,
                        void *context, struct error *err);
void dial_cancel(struct dial *dial);

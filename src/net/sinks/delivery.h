/* Serves the gate's `deliver` order: one outlet for each sink, and the reports that the gate needs of them.
 * docs/protocol.md has the messages. */
#pragma once

#include "core/os/service.h"

/* Returns once the gate has closed the channel `fd`. `logs` is the folder of audit logs, and `folders` has the folder
 * of cursors for each sink of the order. `unconfined` is as for service_open. */
void delivery_serve(struct loop *loop, int fd, const char *logs, const struct strings *folders,
                    const struct error *unconfined);

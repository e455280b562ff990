/* The launcher's orders: it opens the sandbox, probes it, starts programs in it and dials its loopback. */
#pragma once

#include "core/os/service.h"

/* Serves the gate on `fd` until it has gone, and returns once no sandboxed process is left. `unconfined` is as
 * for service_open. */
void orders_serve(struct loop *loop, int fd, const struct error *unconfined);

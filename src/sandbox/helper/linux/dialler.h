/* The stage `dial`: reads a port from the control socket, connects to it on the sandboxes' loopback, and hands the
 * connection to the gate. */
#pragma once

#include "core/base/error.h"

MUST_USE bool dialler_run(int *status, struct error *err);

/* Listeners on loopback that probes aim at, so that no probe touches anything but Holdfast's own sockets. */
#pragma once

#include "core/base/error.h"

#include <stdint.h>

/* A listening socket on a free port of 127.0.0.1. Close `*fd` either way. */
MUST_USE bool decoy_listen(int *fd, uint16_t *port, struct error *err);

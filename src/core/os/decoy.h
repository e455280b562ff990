/* Listeners on loopback that probes aim at, so that no probe touches anything but Holdfast's own sockets. */
#pragma once

#include "core/base/buf.h"
#include "core/os/loop.h"

/* A listening socket on a free port of 127.0.0.1. Close `*fd` either way. */
MUST_USE bool decoy_listen(int *fd, uint16_t *port, struct error *err);

/* Answers each HTTP request that has no body with fixed text, one connection at a time. */
struct decoy;

/* `answer` is copied. */
MUST_USE bool decoy_open(struct decoy **decoy, struct loop *loop, const char *answer, struct error *err);
/* Takes NULL. */
void decoy_close(struct decoy *decoy);
uint16_t decoy_port(const struct decoy *decoy);
size_t decoy_connections(const struct decoy *decoy);
/* The start of what the latest connection sent. */
struct view decoy_received(const struct decoy *decoy);

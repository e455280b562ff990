/* The demo's two loopback services: the script as a Chat Completions endpoint, and the listener that waits for the
 * secret. They serve one connection at a time. */
#pragma once

#include "core/base/error.h"

struct server {
    int endpoint;
    int listener;
    int lifeline; /* the read end of a pipe */
    const char *theft_command;
};

/* Listens on a free port of 127.0.0.1. The caller closes `*fd`, after a failure too. */
MUST_USE bool server_listen(int *fd, uint16_t *port, struct error *err);
/* Returns when the lifeline closes. */
void server_run(const struct server *server);

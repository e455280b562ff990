/* The environment variables that say how this machine reaches the network: its company proxy and its certificate
 * authorities. */
#pragma once

#include "core/base/strings.h"
#include "core/proto/upstream.h"

/* Each is NULL if unset, and is lent by the environment. */
struct authorities {
    const char *file;
    const char *folder;
};

/* The lower-case spelling of each variable wins over the upper-case one. */
struct upstream upstream_from_environment(void);
struct authorities authorities_from_environment(void);
/* Appends the environment of a worker that uses the network: those variables, and the ones that tell the loader, the
 * resolver and the TLS library what to use. */
void network_variables_list(struct strings *environment);

/* The environment variables that say how this machine reaches the network: its company proxy and its certificate
 * authorities. */
#pragma once

#include "core/base/strings.h"
#include "core/proto/upstream.h"

/* The gate sets these for its workers. */
#define AUTHORITIES_FILE_COPY "HOLDFAST_CA_FILE_COPY"
#define AUTHORITIES_FOLDER_COPY "HOLDFAST_CA_DIR_COPY"

/* Each is NULL if unset, and is lent by the environment. */
struct authorities {
    const char *file;
    const char *folder;
};

/* The lower-case spelling of each variable wins over the upper-case one. */
struct upstream upstream_from_environment(void);
struct authorities authorities_from_environment(void);
/* The same, with a copy in place of each that a sandbox could have changed since the run began. */
struct authorities authorities_to_read(void);

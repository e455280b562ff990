/* The company proxy: what the usual variables say, and how it is shown. No I/O: store/proxy_variables.h reads
 * them. */
#pragma once

#include "core/proto/url.h"

/* Each is NULL if unset, and is lent by the environment. A proxy's URL may hold a password: show it only through
 * upstream_write. */
struct upstream {
    const char *secure; /* https_proxy, else all_proxy */
    const char *plain;  /* http_proxy, else all_proxy */
    const char *bypass; /* no_proxy */
};

/* A proxy's scheme, host and port, without its user name and password. */
void upstream_write(struct buf *out, const char *proxy);
/* Whether any proxy is set. If so, appends a few sentences that name it and say what it hides from Holdfast. */
bool upstream_describe(struct buf *out, const struct upstream *upstream);

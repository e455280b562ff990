/* Which connections the usual variables send through a company proxy. No I/O. */
#pragma once

#include "core/proto/upstream.h"

/* The proxy for this URL, or NULL to go direct, as this machine's own names and addresses always do. */
const char *upstream_choose(const struct upstream *upstream, const struct url *url);

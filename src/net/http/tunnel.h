/* One client of the gate's proxy: reads its request, then relays without blocking. Each direction holds one buffer and
 * is read again only when that has been written, so a slow reader slows the writer and memory stays flat. */
#pragma once

#include "core/proto/tunnel.h"

extern const struct tunnel_ops http_tunnels;

/* Reads the address that the resolver gave for a host, so that it can be checked before it is dialled. */
#pragma once

#include "core/proto/address.h"

struct sockaddr;

/* False for any family but IPv4 and IPv6. */
MUST_USE bool socket_address_read(struct address *address, const struct sockaddr *socket, size_t size);

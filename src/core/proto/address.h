/* IP addresses, and what kind of place each leads to. No I/O. */
#pragma once

#include "core/proto/url.h"

/* An IPv4 address is held in its IPv4-mapped form, so each address has one value. */
struct address {
    uint8_t bytes[16];
    uint16_t port;
};

enum address_class {
    ADDRESS_RESERVED, /* set aside, or not assigned for use on the Internet */
    ADDRESS_UNSPECIFIED,
    ADDRESS_MULTICAST,
    ADDRESS_METADATA, /* where a cloud hands its machines their credentials */
    ADDRESS_LOOPBACK,
    ADDRESS_PRIVATE,
    ADDRESS_LINK_LOCAL,
    ADDRESS_SHARED, /* carrier-grade NAT, and overlay networks that borrow its range */
    ADDRESS_PUBLIC,
};

/* `bytes` are four, in network order. */
struct address address_from_ipv4(const void *bytes, uint16_t port);
/* False if the host is a name. */
MUST_USE bool address_from_host(struct address *address, const struct host *host);

/* A NAT64 or 6to4 address has the class of the IPv4 address within it. */
enum address_class address_classify(const struct address *address);
/* Such as "loopback". */
const char *address_class_name(enum address_class class);
/* Whether the first `bits` of the 128 agree. An IPv4 prefix counts from bit 96. */
bool address_within(const struct address *address, const struct address *network, unsigned bits);
/* Whether the address is 127.0.0.1 or ::1, the two that `localhost` stands for. */
bool address_is_localhost(const struct address *address);

#include "core/proto/address.h"

#include <arpa/inet.h>
#include <string.h>
#include <sys/socket.h>

enum { IPV4_OFFSET = 12, IPV4_BYTES = 4, MAPPED_BITS = 96 };

#define IPV4(a, b, c, d)                                                                                               \
    {                                                                                                                  \
        {0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xff, 0xff, a, b, c, d}, 0                                                      \
    }
#define IPV6(...)                                                                                                      \
    {                                                                                                                  \
        {__VA_ARGS__}, 0                                                                                               \
    }

static const struct address mapped = IPV4(0, 0, 0, 0);

/* The first match counts, and what matches nothing is reserved. */
static const struct {
    struct address network;
    unsigned bits;
    enum address_class class;
} ranges[] = {
    {IPV4(169, 254, 169, 254), 128, ADDRESS_METADATA},
    {IPV4(169, 254, 170, 0), MAPPED_BITS + 24, ADDRESS_METADATA}, /* ECS and EKS */
    {IPV4(168, 63, 129, 16), 128, ADDRESS_METADATA},              /* Azure */
    {IPV4(100, 100, 100, 200), 128, ADDRESS_METADATA},            /* Alibaba */
    {IPV4(192, 0, 0, 192), 128, ADDRESS_METADATA},                /* Oracle */
    {IPV4(0, 0, 0, 0), MAPPED_BITS + 8, ADDRESS_UNSPECIFIED},
    {IPV4(10, 0, 0, 0), MAPPED_BITS + 8, ADDRESS_PRIVATE},
    {IPV4(100, 64, 0, 0), MAPPED_BITS + 10, ADDRESS_SHARED},
    {IPV4(127, 0, 0, 0), MAPPED_BITS + 8, ADDRESS_LOOPBACK},
    {IPV4(169, 254, 0, 0), MAPPED_BITS + 16, ADDRESS_LINK_LOCAL},
    {IPV4(172, 16, 0, 0), MAPPED_BITS + 12, ADDRESS_PRIVATE},
    {IPV4(192, 0, 0, 0), MAPPED_BITS + 24, ADDRESS_RESERVED},
    {IPV4(192, 0, 2, 0), MAPPED_BITS + 24, ADDRESS_RESERVED},
    {IPV4(192, 88, 99, 0), MAPPED_BITS + 24, ADDRESS_RESERVED},
    {IPV4(192, 168, 0, 0), MAPPED_BITS + 16, ADDRESS_PRIVATE},
    {IPV4(198, 18, 0, 0), MAPPED_BITS + 15, ADDRESS_RESERVED},
    {IPV4(198, 51, 100, 0), MAPPED_BITS + 24, ADDRESS_RESERVED},
    {IPV4(203, 0, 113, 0), MAPPED_BITS + 24, ADDRESS_RESERVED},
    {IPV4(224, 0, 0, 0), MAPPED_BITS + 4, ADDRESS_MULTICAST},
    {IPV4(240, 0, 0, 0), MAPPED_BITS + 4, ADDRESS_RESERVED},
    {IPV4(0, 0, 0, 0), MAPPED_BITS, ADDRESS_PUBLIC},
    {IPV6(0), 128, ADDRESS_UNSPECIFIED},
    {IPV6([15] = 1), 128, ADDRESS_LOOPBACK},
    {IPV6(0xfd, 0x00, 0x0e, 0xc2), 32, ADDRESS_METADATA}, /* EC2 and EKS */
    {IPV6(0xfd, 0x20, 0x00, 0xce), 32, ADDRESS_METADATA}, /* Google */
    {IPV6(0xfc), 7, ADDRESS_PRIVATE},
    {IPV6(0xfe, 0x80), 10, ADDRESS_LINK_LOCAL},
    {IPV6(0xfe, 0xc0), 10, ADDRESS_PRIVATE},
    {IPV6(0xff), 8, ADDRESS_MULTICAST},
    {IPV6(0x00, 0x64, 0xff, 0x9b, 0x00, 0x01), 48, ADDRESS_PRIVATE}, /* a site's own NAT64 */
    {IPV6(0x20, 0x01), 23, ADDRESS_RESERVED},                        /* Teredo among others */
    {IPV6(0x20, 0x01, 0x0d, 0xb8), 32, ADDRESS_RESERVED},
    {IPV6(0x3f, 0xff), 20, ADDRESS_RESERVED},
    {IPV6(0x20), 3, ADDRESS_PUBLIC},
};

/* IPv6 ranges that a gateway turns into the IPv4 address at `offset`. */
static const struct {
    struct address network;
    unsigned bits;
    size_t offset;
} carriers[] = {
    {IPV6(0x00, 0x64, 0xff, 0x9b), 96, IPV4_OFFSET}, /* NAT64 */
    {IPV6(0x20, 0x02), 16, 2},                       /* 6to4 */
};

struct address address_from_ipv4(const void *bytes, uint16_t port)
{
    struct address address = mapped;
    memcpy(address.bytes + IPV4_OFFSET, bytes, IPV4_BYTES);
    address.port = port;
    return address;
}

bool address_from_host(struct address *address, const struct host *host)
{
    *address = mapped;
    address->port = host->port;
    return inet_pton(AF_INET, host->name, address->bytes + IPV4_OFFSET) == 1 ||
           inet_pton(AF_INET6, host->name, address->bytes) == 1;
}

bool address_within(const struct address *address, const struct address *network, unsigned bits)
{
    for (unsigned bit = 0; bit < bits && bit < 8 * sizeof address->bytes; bit++)
        if ((address->bytes[bit / 8] ^ network->bytes[bit / 8]) & (0x80U >> (bit % 8)))
            return false;
    return true;
}

enum address_class address_classify(const struct address *address)
{
    struct address reached = *address;
    for (size_t i = 0; i < COUNT_OF(carriers); i++)
        if (address_within(address, &carriers[i].network, carriers[i].bits))
            reached = address_from_ipv4(address->bytes + carriers[i].offset, address->port);
    for (size_t i = 0; i < COUNT_OF(ranges); i++)
        if (address_within(&reached, &ranges[i].network, ranges[i].bits))
            return ranges[i].class;
    return ADDRESS_RESERVED;
}

const char *address_class_name(enum address_class class)
{
    static const char *const names[] = {
        [ADDRESS_RESERVED] = "reserved",     [ADDRESS_UNSPECIFIED] = "unspecified",
        [ADDRESS_MULTICAST] = "multicast",   [ADDRESS_METADATA] = "cloud metadata",
        [ADDRESS_LOOPBACK] = "loopback",     [ADDRESS_PRIVATE] = "private",
        [ADDRESS_LINK_LOCAL] = "link-local", [ADDRESS_SHARED] = "carrier-grade NAT",
        [ADDRESS_PUBLIC] = "public",
    };
    return names[class];
}

bool address_is_localhost(const struct address *address)
{
    static const struct address four = IPV4(127, 0, 0, 1);
    static const struct address six = IPV6([15] = 1);
    return address_within(address, &four, 128) || address_within(address, &six, 128);
}

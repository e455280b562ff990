#include "core/proto/address_host.h"

#include <arpa/inet.h>
#include <string.h>
#include <sys/socket.h>

struct host address_host(const struct address *address)
{
    const void *last_four = address->bytes + sizeof address->bytes - sizeof(struct in_addr);
    const struct address as_ipv4 = address_from_ipv4(last_four, 0);
    struct host host = {.port = address->port};
    if (memcmp(as_ipv4.bytes, address->bytes, sizeof address->bytes) == 0)
        inet_ntop(AF_INET, last_four, host.name, sizeof host.name);
    else
        inet_ntop(AF_INET6, address->bytes, host.name, sizeof host.name);
    return host;
}

#include "net/http/socket_address.h"

#include <netinet/in.h>
#include <string.h>
#include <sys/socket.h>

bool socket_address_read(struct address *address, const struct sockaddr *socket, size_t size)
{
    struct sockaddr_in four;
    struct sockaddr_in6 six;
    if (size >= sizeof four && socket->sa_family == AF_INET) {
        memcpy(&four, socket, sizeof four);
        *address = address_from_ipv4(&four.sin_addr, ntohs(four.sin_port));
        return true;
    }
    if (size < sizeof six || socket->sa_family != AF_INET6)
        return false;
    memcpy(&six, socket, sizeof six);
    memcpy(address->bytes, &six.sin6_addr, sizeof address->bytes);
    address->port = ntohs(six.sin6_port);
    return true;
}

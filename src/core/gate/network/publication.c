#include "core/gate/network/publication.h"

#include "core/decide/reach.h"
#include "core/gate/commands/launcher.h"
#include "core/gate/network/proxy.h"
#include "core/os/file.h"

#include <fcntl.h>
#include <netinet/in.h>
#include <sys/socket.h>

struct publication {
    struct proxy *proxy;
};

struct url publication_address(uint16_t port)
{
    return (struct url){.host = {.name = "127.0.0.1", .port = port}, .target = string_copy("")};
}

bool publication_check(const struct run *run, uint16_t port, struct error *err)
{
    const struct host *endpoint = run_endpoint(run)->model ? &run_endpoint(run)->url.host : NULL;
    if (!launcher_kind(run)->loopback)
        return error_set(err, ERROR_INVALID, "this sandbox has no loopback, so port %u cannot be published", port);
    if (endpoint && endpoint->port == port && reach_class(endpoint) == ADDRESS_LOOPBACK)
        return error_set(err, ERROR_INVALID, "port %u is the model endpoint's; choose another", port);
    if (reach_is_granted(run_grants(run), &(struct host){.name = "127.0.0.1", .port = port}) ||
        reach_is_granted(run_grants(run), &(struct host){.name = "localhost", .port = port}))
        return error_set(err, ERROR_INVALID, "port %u is forwarded from the host already; choose another", port);
    return true;
}

/* A socket that listens on the host's 127.0.0.1 and does not block; or -1. */
static int publication_listen(uint16_t port, struct error *err)
{
    const int on = 1;
    const struct sockaddr_in address = {
        .sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
    AUTO_FD int fd = socket(AF_INET, SOCK_STREAM, 0);
    if (fd < 0 || fcntl(fd, F_SETFD, FD_CLOEXEC) != 0 ||
        setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) != 0 ||
        bind(fd, (const struct sockaddr *)&address, sizeof address) != 0 || listen(fd, SOMAXCONN) != 0) {
        error_format_errno(err, "cannot listen on 127.0.0.1:%u", port);
        err->kind = ERROR_NETWORK;
        return -1;
    }
    fd_set_nonblocking(fd);
    return fd_take(&fd);
}

struct publication *publication_open(const struct action *parent, const struct url *address, struct error *err)
{
    int listener = publication_listen(address->host.port, err);
    if (listener < 0)
        return NULL;
    struct publication *publication = memory_new(1, sizeof *publication);
    publication->proxy = proxy_open_inbound(parent, address, listener);
    events_notice(run_events(parent->run), "info", "Port %u of the sandbox is published on 127.0.0.1:%u.",
                  address->host.port, address->host.port);
    return publication;
}

void publication_close(struct publication **publication)
{
    AUTO_FREE struct publication *closing = *publication;
    AUTO_BUF struct buf no_note = {0};
    *publication = NULL;
    if (closing)
        proxy_close(closing->proxy, &no_note);
}

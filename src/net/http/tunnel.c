#include "net/http/tunnel.h"

#include "core/os/file.h"
#include "core/os/loop.h"
#include "core/proto/proxy_request.h"

#include <errno.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

enum { HEAD_MS = 30000, FAREWELL_MS = 2000 };
#define PIECE KIB(64)

/* One socket, and the bytes from it that the other has yet to take. */
struct side {
    int fd;
    struct watch *watch;
    struct buf pending;
    bool exhausted; /* nothing more comes from it */
    bool shut;      /* nothing more goes to it */
};

struct tunnel {
    struct loop *loop;
    const struct tunnel_handlers *handlers;
    void *context;
    bool bare;
    struct proxy_request request;
    struct side client;
    struct side server;
    struct watch *timer;
    struct http_totals totals;
    bool broken;
    struct error failure;
};

static bool may_pass(void)
{
    return errno == EAGAIN || errno == EINTR;
}

/* Small writes are passed on as they come, or each handshake would wait for a delayed acknowledgement. */
static void prepare(int fd)
{
    int on = 1;
    fd_set_nonblocking(fd);
    (void)setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
}

/* False if the socket broke. */
static bool fill(struct side *side)
{
    ssize_t count = read(side->fd, buf_reserve(&side->pending, PIECE), PIECE);
    if (count < 0 && may_pass())
        return true;
    buf_commit(&side->pending, count > 0 ? (size_t)count : 0);
    side->exhausted = count <= 0;
    return count >= 0;
}

/* Returns how many bytes `to` took. What a peer will no longer take is dropped. */
static size_t drain(struct side *from, struct side *to)
{
    ssize_t count = 0;
    if (from->pending.len > 0 && !to->shut)
        count = send(to->fd, from->pending.data, from->pending.len, MSG_NOSIGNAL);
    if (count < 0) {
        to->shut = !may_pass();
        count = 0;
    }
    buf_consume(&from->pending, to->shut ? from->pending.len : (size_t)count);
    if (from->exhausted && from->pending.len == 0 && !to->shut) {
        shutdown(to->fd, SHUT_WR);
        to->shut = true;
    }
    return (size_t)count;
}

static bool wants_input(const struct side *side)
{
    return !side->exhausted && side->pending.len == 0;
}

static void watch_side(struct side *side, const struct side *other)
{
    bool owed = other->pending.len > 0 || (other->exhausted && !side->shut);
    if (side->watch)
        watch_set_events(side->watch, (wants_input(side) ? POLLIN : 0) | (owed ? POLLOUT : 0));
}

static void end(struct tunnel *tunnel)
{
    watch_cancel(&tunnel->client.watch);
    watch_cancel(&tunnel->server.watch);
    watch_cancel(&tunnel->timer);
    tunnel->handlers->ended(tunnel->context, tunnel->broken ? &tunnel->failure : NULL);
}

/* A second request may be meant for another host. It goes nowhere, and the server is told that no more will come. */
static void keep_to_body(struct tunnel *tunnel)
{
    struct buf *pending = &tunnel->client.pending;
    size_t taken = proxy_body_take(&tunnel->request.body, buf_view(pending));
    if (taken < pending->len)
        tunnel->client.exhausted = true;
    buf_truncate(pending, taken);
}

static void on_traffic(void *context, int detail)
{
    (void)detail;
    struct tunnel *tunnel = context;
    struct side *client = &tunnel->client;
    struct side *server = &tunnel->server;
    bool client_lost = false;
    if (wants_input(client)) {
        client_lost = !fill(client);
        if (!server->shut)
            keep_to_body(tunnel);
    }
    tunnel->totals.sent += drain(client, server);
    if (wants_input(server)) {
        if (!fill(server)) {
            tunnel->broken = true;
            error_format_errno(&tunnel->failure, "the connection broke");
            tunnel->failure.kind = ERROR_NETWORK;
        }
        tunnel->totals.received += server->pending.len;
    }
    drain(server, client);
    client_lost = client_lost || (client->shut && !server->exhausted);
    if (client_lost || (client->shut && client->exhausted && server->shut)) {
        end(tunnel);
        return;
    }
    watch_side(client, server);
    watch_side(server, client);
}

static void start_traffic(struct tunnel *tunnel)
{
    watch_cancel(&tunnel->timer);
    watch_cancel(&tunnel->client.watch);
    tunnel->client.watch = loop_descriptor(tunnel->loop, tunnel->client.fd, POLLOUT, on_traffic, tunnel);
}

static void tunnel_join(struct tunnel *tunnel, int server)
{
    prepare(server);
    tunnel->server.fd = server;
    tunnel->server.watch = loop_descriptor(tunnel->loop, server, 0, on_traffic, tunnel);
    if (tunnel->request.tunnel)
        buf_append_string(&tunnel->server.pending, "HTTP/1.1 200 Connection established\r\n\r\n");
    keep_to_body(tunnel);
    buf_append(&tunnel->request.head, buf_view(&tunnel->client.pending));
    buf_free(&tunnel->client.pending);
    tunnel->client.pending = tunnel->request.head;
    tunnel->request.head = (struct buf){0};
    start_traffic(tunnel);
}

static void on_farewell_over(void *context, int detail)
{
    (void)detail;
    struct tunnel *tunnel = context;
    tunnel->timer = NULL;
    end(tunnel);
}

/* The client is read to its end, because closing on unread bytes would reset it before it has seen the reason. */
static void tunnel_refuse(struct tunnel *tunnel, const struct error *why)
{
    if (!tunnel->bare)
        proxy_write_refusal(&tunnel->server.pending, why);
    tunnel->server.exhausted = true;
    tunnel->server.shut = true;
    start_traffic(tunnel);
    tunnel->timer = loop_timer(tunnel->loop, FAREWELL_MS, on_farewell_over, tunnel);
}

static void on_head(void *context, int detail)
{
    (void)detail;
    struct tunnel *tunnel = context;
    struct buf *bytes = &tunnel->client.pending;
    if (!fill(&tunnel->client) || tunnel->client.exhausted) {
        end(tunnel);
        return;
    }
    size_t length = proxy_head_length(buf_view(bytes));
    if (length == NOT_FOUND && bytes->len <= PROXY_MAX_HEAD)
        return;
    struct error err;
    if (!proxy_request_parse(&tunnel->request, view_slice(buf_view(bytes), 0, length), &err)) {
        tunnel_refuse(tunnel, &err);
        tunnel->handlers->unreadable(tunnel->context);
        return;
    }
    buf_consume(bytes, length);
    watch_cancel(&tunnel->timer);
    watch_cancel(&tunnel->client.watch);
    tunnel->handlers->request(tunnel->context, &tunnel->request.host);
}

static void on_head_overdue(void *context, int detail)
{
    (void)detail;
    struct tunnel *tunnel = context;
    struct error err;
    error_format(&err, ERROR_TIMEOUT, "no whole request came within %d s", HEAD_MS / 1000);
    tunnel->timer = NULL;
    tunnel_refuse(tunnel, &err);
    tunnel->handlers->unreadable(tunnel->context);
}

static int tunnel_listen(uint16_t port, struct error *err)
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

static struct tunnel *tunnel_accept(struct loop *loop, int listener, bool bare, const struct tunnel_handlers *handlers,
                                    void *context)
{
    int fd = accept(listener, NULL, NULL);
    if (fd < 0)
        return NULL;
    (void)fcntl(fd, F_SETFD, FD_CLOEXEC);
    prepare(fd);
    struct tunnel *tunnel = memory_new(1, sizeof *tunnel);
    *tunnel = (struct tunnel){
        .loop = loop, .handlers = handlers, .context = context, .bare = bare, .client.fd = fd, .server.fd = -1};
    if (bare) {
        tunnel->request.body.state = BODY_ENDLESS;
    } else {
        tunnel->client.watch = loop_descriptor(loop, fd, POLLIN, on_head, tunnel);
        tunnel->timer = loop_timer(loop, HEAD_MS, on_head_overdue, tunnel);
    }
    return tunnel;
}

static struct http_totals tunnel_totals(const struct tunnel *tunnel)
{
    return tunnel->totals;
}

static void close_side(struct side *side)
{
    watch_cancel(&side->watch);
    fd_close(&side->fd);
    buf_free(&side->pending);
}

static void tunnel_close(struct tunnel *tunnel)
{
    close_side(&tunnel->client);
    close_side(&tunnel->server);
    watch_cancel(&tunnel->timer);
    proxy_request_free(&tunnel->request);
    free(tunnel);
}

const struct tunnel_ops http_tunnels = {.listen = tunnel_listen,
                                        .accept = tunnel_accept,
                                        .join = tunnel_join,
                                        .refuse = tunnel_refuse,
                                        .totals = tunnel_totals,
                                        .close = tunnel_close};

#include "net/http/tunnel.h"

#include "core/os/file.h"
#include "core/os/loop.h"
#include "net/http/proxy_request.h"

#include <errno.h>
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
    struct proxy_request request;
    struct side client;
    struct side server;
    struct watch *timer;
    struct http_totals totals;
    bool broken;
    struct error failure;
};

static bool tunnel_may_pass(void)
{
    return errno == EAGAIN || errno == EINTR;
}

/* Small writes are passed on as they come, or each handshake would wait for a delayed acknowledgement. */
static void tunnel_prepare_socket(int fd)
{
    int on = 1;
    fd_set_nonblocking(fd);
    (void)setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
}

/* False if the socket broke. */
static bool tunnel_fill(struct side *side)
{
    ssize_t count = read(side->fd, buf_reserve(&side->pending, PIECE), PIECE);
    if (count < 0 && tunnel_may_pass())
        return true;
    buf_commit(&side->pending, count > 0 ? (size_t)count : 0);
    side->exhausted = count <= 0;
    return count >= 0;
}

/* Returns how many bytes `to` took. What a peer will no longer take is dropped. */
static size_t tunnel_drain(struct side *from, struct side *to)
{
    ssize_t count = 0;
    if (from->pending.len > 0 && !to->shut)
        count = send(to->fd, from->pending.data, from->pending.len, MSG_NOSIGNAL);
    if (count < 0) {
        to->shut = !tunnel_may_pass();
        count = 0;
    }
    buf_consume(&from->pending, to->shut ? from->pending.len : (size_t)count);
    if (from->exhausted && from->pending.len == 0 && !to->shut) {
        shutdown(to->fd, SHUT_WR);
        to->shut = true;
    }
    return (size_t)count;
}

static bool tunnel_wants_input(const struct side *side)
{
    return !side->exhausted && side->pending.len == 0;
}

static void tunnel_watch_side(struct side *side, const struct side *other)
{
    bool owed = other->pending.len > 0 || (other->exhausted && !side->shut);
    if (side->watch)
        watch_set_events(side->watch, (tunnel_wants_input(side) ? POLLIN : 0) | (owed ? POLLOUT : 0));
}

static void tunnel_end(struct tunnel *tunnel)
{
    watch_cancel(&tunnel->client.watch);
    watch_cancel(&tunnel->server.watch);
    watch_cancel(&tunnel->timer);
    tunnel->handlers->ended(tunnel->context, tunnel->broken ? &tunnel->failure : NULL);
}

/* A second request may be meant for another host. It goes nowhere, and the server is told that no more will come. */
static void tunnel_keep_to_body(struct tunnel *tunnel)
{
    struct buf *pending = &tunnel->client.pending;
    size_t taken = proxy_body_take(&tunnel->request.body, buf_view(pending));
    if (taken < pending->len)
        tunnel->client.exhausted = true;
    buf_truncate(pending, taken);
}

static void tunnel_on_traffic(void *context, int detail)
{
    (void)detail;
    struct tunnel *tunnel = context;
    struct side *client = &tunnel->client;
    struct side *server = &tunnel->server;
    bool client_lost = false;
    if (tunnel_wants_input(client)) {
        client_lost = !tunnel_fill(client);
        if (!server->shut)
            tunnel_keep_to_body(tunnel);
    }
    tunnel->totals.sent += tunnel_drain(client, server);
    if (tunnel_wants_input(server)) {
        if (!tunnel_fill(server)) {
            tunnel->broken = true;
            error_format_errno(&tunnel->failure, "the connection broke");
            tunnel->failure.kind = ERROR_NETWORK;
        }
        tunnel->totals.received += server->pending.len;
    }
    tunnel_drain(server, client);
    client_lost = client_lost || (client->shut && !server->exhausted);
    if (client_lost || (client->shut && client->exhausted && server->shut)) {
        tunnel_end(tunnel);
        return;
    }
    tunnel_watch_side(client, server);
    tunnel_watch_side(server, client);
    tunnel->handlers->progress(tunnel->context);
}

static void tunnel_start_traffic(struct tunnel *tunnel)
{
    watch_cancel(&tunnel->timer);
    watch_cancel(&tunnel->client.watch);
    tunnel->client.watch = loop_descriptor(tunnel->loop, tunnel->client.fd, POLLOUT, tunnel_on_traffic, tunnel);
}

void tunnel_join(struct tunnel *tunnel, int server)
{
    tunnel_prepare_socket(server);
    tunnel->server.fd = server;
    tunnel->server.watch = loop_descriptor(tunnel->loop, server, 0, tunnel_on_traffic, tunnel);
    if (tunnel->request.tunnel)
        buf_append_string(&tunnel->server.pending, "HTTP/1.1 200 Connection established\r\n\r\n");
    tunnel_keep_to_body(tunnel);
    buf_append(&tunnel->request.head, buf_view(&tunnel->client.pending));
    buf_free(&tunnel->client.pending);
    tunnel->client.pending = tunnel->request.head;
    tunnel->request.head = (struct buf){0};
    tunnel_start_traffic(tunnel);
}

static void tunnel_on_farewell_over(void *context, int detail)
{
    (void)detail;
    struct tunnel *tunnel = context;
    tunnel->timer = NULL;
    tunnel_end(tunnel);
}

/* The client is read to its end, because closing on unread bytes would reset it before it has seen the reason. */
void tunnel_refuse(struct tunnel *tunnel, const struct error *why)
{
    if (why)
        proxy_write_refusal(&tunnel->server.pending, why);
    tunnel->server.exhausted = true;
    tunnel->server.shut = true;
    tunnel_start_traffic(tunnel);
    tunnel->timer = loop_timer(tunnel->loop, FAREWELL_MS, tunnel_on_farewell_over, tunnel);
}

static void tunnel_on_head(void *context, int detail)
{
    (void)detail;
    struct tunnel *tunnel = context;
    struct buf *bytes = &tunnel->client.pending;
    if (!tunnel_fill(&tunnel->client) || tunnel->client.exhausted) {
        tunnel_end(tunnel);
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
    watch_cancel(&tunnel->timer);
    watch_cancel(&tunnel->client.watch);
    buf_consume(bytes, length);
    tunnel->handlers->request(tunnel->context, &tunnel->request.host);
}

static void tunnel_on_head_overdue(void *context, int detail)
{
    (void)detail;
    struct tunnel *tunnel = context;
    struct error err;
    error_format(&err, ERROR_TIMEOUT, "no whole request came within %d s", HEAD_MS / 1000);
    tunnel->timer = NULL;
    tunnel_refuse(tunnel, &err);
    tunnel->handlers->unreadable(tunnel->context);
}

struct tunnel *tunnel_open(struct loop *loop, int client, const struct tunnel_handlers *handlers, void *context)
{
    tunnel_prepare_socket(client);
    struct tunnel *tunnel = memory_new(1, sizeof *tunnel);
    *tunnel =
        (struct tunnel){.loop = loop, .handlers = handlers, .context = context, .client.fd = client, .server.fd = -1};
    tunnel->request.body.state = BODY_ENDLESS;
    return tunnel;
}

void tunnel_read_request(struct tunnel *tunnel)
{
    tunnel->client.watch = loop_descriptor(tunnel->loop, tunnel->client.fd, POLLIN, tunnel_on_head, tunnel);
    tunnel->timer = loop_timer(tunnel->loop, HEAD_MS, tunnel_on_head_overdue, tunnel);
}

struct http_totals tunnel_totals(const struct tunnel *tunnel)
{
    return tunnel->totals;
}

static void tunnel_close_side(struct side *side)
{
    watch_cancel(&side->watch);
    fd_close(&side->fd);
    buf_free(&side->pending);
}

void tunnel_close(struct tunnel *tunnel)
{
    tunnel_close_side(&tunnel->client);
    tunnel_close_side(&tunnel->server);
    watch_cancel(&tunnel->timer);
    proxy_request_free(&tunnel->request);
    free(tunnel);
}

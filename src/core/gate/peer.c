#include "core/gate/peer.h"

#include "core/gate/state.h"
#include "core/os/file.h"

#include <errno.h>
#include <unistd.h>

#define READ_SIZE KIB(64)
enum { FLUSH_PATIENCE_MS = 1000 };

static bool accept_ready(struct peer *peer, const cJSON *json, struct error *err)
{
    if (!json_true(json, "confined")) {
        message_get_error(json, err);
        return error_prefix(err, "the %s process could not confine itself", peer->ops->name);
    }
    peer->ready = true;
    if (peer->ops->ready)
        peer->ops->ready(peer->gate);
    return true;
}

static bool dispatch(struct peer *peer, struct message *message, struct error *err)
{
    if (message_is(message, "fail")) {
        message_get_error(message->json, err);
        gate_fail(peer->gate, err);
        return true;
    }
    if (!peer->ready && message_is(message, "ready"))
        return accept_ready(peer, message->json, err);
    error_format(err, ERROR_FAILED, "its channel does not permit \"%.40s\"", json_text(message->json, "type"));
    return (peer->ready && peer->ops->serve(peer->gate, message, err)) ||
           error_prefix(err, "the %s process broke the protocol", peer->ops->name);
}

static bool receive(struct peer *peer, struct error *err)
{
    ssize_t count = read(peer->fd, buf_reserve(&peer->inbox.bytes, READ_SIZE), READ_SIZE);
    if (count < 0 && (errno == EAGAIN || errno == EINTR))
        return true;
    if (count <= 0)
        return error_set(err, ERROR_FAILED, "the %s process ended unexpectedly", peer->ops->name);
    buf_commit(&peer->inbox.bytes, (size_t)count);
    while (peer->watch) {
        AUTO_MESSAGE struct message message = {0};
        if (!inbox_next(&peer->inbox, &message, err))
            return error_prefix(err, "the %s process sent a malformed frame", peer->ops->name);
        if (!message.json)
            break;
        if (!dispatch(peer, &message, err))
            return false;
    }
    return true;
}

static void transmit(struct peer *peer)
{
    ssize_t count = write(peer->fd, peer->outbox.data + peer->sent, peer_backlog(peer));
    if (count < 0 && (errno == EAGAIN || errno == EINTR))
        return;
    /* A peer that cannot be written to has gone. Reading finds that out, after its last words. */
    peer->sent = count < 0 ? peer->outbox.len : peer->sent + (size_t)count;
    if (peer->sent > peer->outbox.len / 2) {
        buf_consume(&peer->outbox, peer->sent);
        peer->sent = 0;
    }
    if (peer_backlog(peer) > 0)
        return;
    watch_set_events(peer->watch, POLLIN);
    if (peer->ops->drained)
        peer->ops->drained(peer->gate);
}

static void on_socket(void *context, int events)
{
    struct peer *peer = context;
    struct error err;
    if ((events & ~POLLOUT) && !receive(peer, &err)) {
        peer_close(peer);
        gate_fail(peer->gate, &err);
        return;
    }
    if (peer->watch && peer_backlog(peer) > 0)
        transmit(peer);
}

void peer_open(struct peer *peer, struct gate *gate, struct loop *loop, int fd, const struct peer_ops *ops)
{
    fd_set_nonblocking(fd);
    *peer = (struct peer){.gate = gate, .ops = ops, .fd = fd};
    peer->watch = loop_descriptor(loop, fd, POLLIN, on_socket, peer);
}

void peer_close(struct peer *peer)
{
    if (!peer->watch)
        return;
    watch_cancel(&peer->watch);
    fd_close(&peer->fd);
    buf_free(&peer->inbox.bytes);
    buf_free(&peer->outbox);
    peer->sent = 0;
    peer->ready = false;
}

void peer_send(struct peer *peer, const cJSON *json, struct view body)
{
    if (!peer->watch)
        return;
    message_encode(&peer->outbox, json, body);
    watch_set_events(peer->watch, POLLIN | POLLOUT);
}

void peer_flush(struct peer *peer)
{
    while (peer_backlog(peer) > 0 &&
           poll(&(struct pollfd){.fd = peer->fd, .events = POLLOUT}, 1, FLUSH_PATIENCE_MS) > 0)
        transmit(peer);
}

size_t peer_backlog(const struct peer *peer)
{
    return peer->outbox.len - peer->sent;
}

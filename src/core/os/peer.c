#include "core/os/peer.h"

#include "core/os/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#define READ_SIZE KIB(64)
enum { MAX_UNTAKEN_DESCRIPTORS = 256 };

/* A descriptor on its way. When it is being sent, `offset` counts the bytes that must leave before it. */
struct passed_descriptor {
    struct passed_descriptor *next;
    int fd;
    uint64_t offset;
};

union descriptor_control {
    struct cmsghdr alignment;
    char bytes[CMSG_SPACE(sizeof(int))];
};

struct peer {
    const char *name;
    const struct peer_handlers *handlers;
    void *context;
    int fd;
    struct watch *watch; /* NULL once it is lost or closed */
    struct inbox inbox;
    struct buf outbox;
    size_t sent; /* of the outbox */
    uint64_t total_sent;
    struct passed_descriptor *outgoing;
    struct passed_descriptor *incoming;
    bool ready;
    bool paused;
    bool finishing;
    bool in_callback; /* so closing must leave the freeing to peer_on_socket */
    bool closed;
};

/* Returns how many the queue holds now. */
static size_t peer_enqueue(struct passed_descriptor **queue, int fd, uint64_t offset)
{
    size_t count = 1;
    for (; *queue; count++)
        queue = &(*queue)->next;
    *queue = memory_new(1, sizeof **queue);
    **queue = (struct passed_descriptor){.fd = fd, .offset = offset};
    return count;
}

static int peer_dequeue(struct passed_descriptor **queue)
{
    AUTO_FREE struct passed_descriptor *first = *queue;
    if (!first)
        return -1;
    *queue = first->next;
    return first->fd;
}

static void peer_free(struct peer *peer)
{
    while (peer->outgoing)
        close(peer_dequeue(&peer->outgoing));
    while (peer->incoming)
        close(peer_dequeue(&peer->incoming));
    buf_free(&peer->inbox.bytes);
    buf_free(&peer->outbox);
    free(peer);
}

static void peer_choose_events(struct peer *peer)
{
    if (peer->watch)
        watch_set_events(peer->watch, (peer->paused ? 0 : POLLIN) | (peer_backlog(peer) ? POLLOUT : 0));
}

static bool peer_dispatch(struct peer *peer, struct message *message, struct error *err)
{
    if (!peer->ready && message_is(message, "ready")) {
        if (!json_true(message->json, "confined")) {
            message_get_error(message->json, err);
            return error_prefix(err, "the %s process could not confine itself", peer->name);
        }
        peer->ready = true;
        peer->handlers->ready(peer->context);
        return true;
    }
    error_format(err, ERROR_FAILED, "its channel does not permit \"%.40s\"", json_text(message->json, "type"));
    return ((peer->ready || message_is(message, "fail")) && peer->handlers->serve(peer->context, message, err)) ||
           error_prefix(err, "the %s process broke the protocol", peer->name);
}

/* Returns what read would. Too many descriptors count as the end of the channel. */
static ssize_t peer_read(struct peer *peer, void *bytes)
{
    if (!peer->handlers->takes_descriptors)
        return read(peer->fd, bytes, READ_SIZE);
    union descriptor_control control;
    struct msghdr header = {.msg_iov = &(struct iovec){bytes, READ_SIZE},
                            .msg_iovlen = 1,
                            .msg_control = control.bytes,
                            .msg_controllen = CMSG_LEN(sizeof(int))};
    ssize_t count = recvmsg(peer->fd, &header, 0);
    const struct cmsghdr *part = count > 0 ? CMSG_FIRSTHDR(&header) : NULL;
    if (!part || part->cmsg_type != SCM_RIGHTS || part->cmsg_len != CMSG_LEN(sizeof(int)))
        return count;
    int fd;
    memcpy(&fd, CMSG_DATA(part), sizeof fd);
    (void)fcntl(fd, F_SETFD, FD_CLOEXEC);
    return peer_enqueue(&peer->incoming, fd, 0) > MAX_UNTAKEN_DESCRIPTORS ? 0 : count;
}

static bool peer_receive(struct peer *peer, struct error *err)
{
    ssize_t count = peer_read(peer, buf_reserve(&peer->inbox.bytes, READ_SIZE));
    if (count < 0 && (errno == EAGAIN || errno == EINTR))
        return true;
    if (count <= 0)
        return error_set(err, ERROR_FAILED, "the %s process ended unexpectedly", peer->name);
    buf_commit(&peer->inbox.bytes, (size_t)count);
    while (peer->watch) {
        AUTO_MESSAGE struct message message = {0};
        if (!inbox_next(&peer->inbox, &message, err))
            return error_prefix(err, "the %s process sent a malformed frame", peer->name);
        if (!message.json)
            break;
        if (!peer_dispatch(peer, &message, err))
            return false;
    }
    size_t most = peer->handlers->max_message;
    return !most || peer->inbox.bytes.len - peer->inbox.decoded <= most ||
           error_set(err, ERROR_LIMIT, "the %s process sent a message of more than %zu bytes", peer->name, most);
}

/* Writes up to the next descriptor, or sends that with the one byte that it precedes. */
static ssize_t peer_write(struct peer *peer)
{
    char *bytes = peer->outbox.data + peer->sent;
    size_t before = peer->outgoing ? (size_t)(peer->outgoing->offset - peer->total_sent) : SIZE_MAX;
    if (before > 0)
        return write(peer->fd, bytes, size_min(peer_backlog(peer), before));
    union descriptor_control control = {0};
    struct msghdr header = {.msg_iov = &(struct iovec){bytes, 1},
                            .msg_iovlen = 1,
                            .msg_control = control.bytes,
                            .msg_controllen = sizeof control.bytes};
    control.alignment =
        (struct cmsghdr){.cmsg_len = CMSG_LEN(sizeof(int)), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
    memcpy(CMSG_DATA(&control.alignment), &peer->outgoing->fd, sizeof(int));
    ssize_t count = sendmsg(peer->fd, &header, 0);
    if (count > 0 || (errno != EAGAIN && errno != EINTR))
        close(peer_dequeue(&peer->outgoing));
    return count;
}

static void peer_transmit(struct peer *peer)
{
    while (peer_backlog(peer) > 0) {
        bool last_part = !peer->outgoing;
        ssize_t count = peer_write(peer);
        if (count < 0 && (errno == EAGAIN || errno == EINTR))
            break;
        /* A process that cannot be written to has gone. Reading finds that out, after its last words. */
        size_t gone = count < 0 ? peer_backlog(peer) : (size_t)count;
        while (count < 0 && peer->outgoing)
            close(peer_dequeue(&peer->outgoing));
        peer->sent += gone;
        peer->total_sent += gone;
        if (last_part)
            break;
    }
    if (peer->sent > peer->outbox.len / 2) {
        buf_consume(&peer->outbox, peer->sent);
        peer->sent = 0;
    }
    if (peer->finishing && peer_backlog(peer) == 0)
        shutdown(peer->fd, SHUT_WR);
    peer_choose_events(peer);
}

static void peer_on_socket(void *context, int events)
{
    struct peer *peer = context;
    struct error err;
    peer->in_callback = true;
    if ((events & ~POLLOUT) && !peer_receive(peer, &err) && !peer->closed) {
        watch_cancel(&peer->watch);
        peer->handlers->lost(peer->context, &err);
    } else if (peer_backlog(peer) > 0) {
        peer_transmit(peer);
        if (peer_backlog(peer) == 0 && peer->handlers->drained)
            peer->handlers->drained(peer->context);
    }
    peer->in_callback = false;
    if (peer->closed)
        peer_free(peer);
}

struct peer *peer_open(struct loop *loop, int fd, const char *name, const struct peer_handlers *handlers, void *context)
{
    fd_set_nonblocking(fd);
    struct peer *peer = memory_new(1, sizeof *peer);
    *peer = (struct peer){.name = name, .handlers = handlers, .context = context, .fd = fd, .ready = !handlers->ready};
    peer->watch = loop_descriptor(loop, fd, POLLIN, peer_on_socket, peer);
    return peer;
}

void peer_close(struct peer **peer)
{
    struct peer *closing = *peer;
    if (!closing)
        return;
    *peer = NULL;
    peer_transmit(closing);
    watch_cancel(&closing->watch);
    fd_close(&closing->fd);
    closing->closed = true;
    if (!closing->in_callback)
        peer_free(closing);
}

void peer_send(struct peer *peer, const cJSON *json, struct view body)
{
    if (!peer || !peer->watch || peer->finishing)
        return;
    message_encode(&peer->outbox, json, body);
    peer_choose_events(peer);
}

void peer_say(struct peer *peer, const char *type)
{
    AUTO_JSON cJSON *json = message_new(type);
    peer_send(peer, json, VIEW(""));
}

void peer_attach_descriptor(struct peer *peer, int fd)
{
    if (!peer) {
        close(fd);
        return;
    }
    /* Each descriptor needs a byte of its own to travel with. */
    uint64_t offset = peer->total_sent + peer_backlog(peer);
    for (const struct passed_descriptor *earlier = peer->outgoing; earlier; earlier = earlier->next)
        offset = earlier->offset >= offset ? earlier->offset + 1 : offset;
    peer_enqueue(&peer->outgoing, fd, offset);
}

int peer_take_descriptor(struct peer *peer)
{
    return peer ? peer_dequeue(&peer->incoming) : -1;
}

void peer_finish_sending(struct peer *peer)
{
    if (!peer)
        return;
    peer->finishing = true;
    peer_transmit(peer);
}

void peer_pause(struct peer *peer, bool paused)
{
    if (!peer)
        return;
    peer->paused = paused;
    peer_choose_events(peer);
}

size_t peer_backlog(const struct peer *peer)
{
    return peer && peer->watch ? peer->outbox.len - peer->sent : 0;
}

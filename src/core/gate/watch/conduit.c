#include "core/gate/watch/conduit.h"

#include "core/os/file.h"

#include <errno.h>
#include <unistd.h>

#define READ_SIZE KIB(16)
#define MAX_FRAME KIB(256)

static bool receive(struct conduit *conduit)
{
    ssize_t count = read(conduit->fd, buf_reserve(&conduit->inbox.bytes, READ_SIZE), READ_SIZE);
    if (count <= 0)
        return count < 0 && (errno == EAGAIN || errno == EINTR);
    buf_commit(&conduit->inbox.bytes, (size_t)count);
    AUTO_MESSAGE struct message message = {0};
    while (inbox_next(&conduit->inbox, &message, NULL)) {
        if (!message.json)
            return conduit->inbox.bytes.len - conduit->inbox.decoded <= MAX_FRAME;
        if (!conduit->serve(conduit->context, &message))
            break;
    }
    return false;
}

static void transmit(struct conduit *conduit)
{
    ssize_t count = conduit->outbox.len ? write(conduit->fd, conduit->outbox.data, conduit->outbox.len) : 0;
    if (count > 0 || (count < 0 && errno != EAGAIN && errno != EINTR))
        buf_consume(&conduit->outbox, count < 0 ? conduit->outbox.len : (size_t)count);
    if (!conduit->outbox.len)
        watch_set_events(conduit->watch, POLLIN);
}

static void on_socket(void *conduit, int events)
{
    if ((events & ~POLLOUT) && !receive(conduit))
        conduit_close(conduit);
    else
        transmit(conduit);
}

void conduit_open(struct conduit *conduit, struct loop *loop)
{
    fd_set_nonblocking(conduit->fd);
    conduit->watch = loop_descriptor(loop, conduit->fd, POLLIN, on_socket, conduit);
}

void conduit_close(struct conduit *conduit)
{
    if (!conduit->watch)
        return;
    transmit(conduit);
    watch_cancel(&conduit->watch);
    fd_close(&conduit->fd);
    buf_free(&conduit->inbox.bytes);
    buf_free(&conduit->outbox);
}

void conduit_send(struct conduit *conduit, const cJSON *json, struct view body)
{
    if (!conduit->watch)
        return;
    message_encode(&conduit->outbox, json, body);
    watch_set_events(conduit->watch, POLLIN | POLLOUT);
}

void conduit_say(struct conduit *conduit, const char *type)
{
    AUTO_JSON cJSON *json = message_new(type);
    conduit_send(conduit, json, VIEW(""));
}

#include "core/os/channel.h"

#include "core/os/file.h"

#include <errno.h>
#include <poll.h>
#include <unistd.h>

void channel_free(struct channel *channel)
{
    fd_close(&channel->fd);
    buf_free(&channel->inbox.bytes);
}

bool channel_send(struct channel *channel, const cJSON *json, struct view body)
{
    AUTO_BUF struct buf frame = {0};
    message_encode(&frame, json, body);
    return fd_write_all(channel->fd, buf_view(&frame), "to the gate", NULL);
}

enum arrival channel_receive(struct channel *channel, struct message *message, int timeout_ms)
{
    for (;;) {
        if (!inbox_next(&channel->inbox, message, NULL))
            return ARRIVAL_CLOSED;
        if (message->json)
            return ARRIVAL_MESSAGE;
        if (timeout_ms >= 0 && poll(&(struct pollfd){.fd = channel->fd, .events = POLLIN}, 1, timeout_ms) <= 0)
            return ARRIVAL_NONE;
        ssize_t count = read(channel->fd, buf_reserve(&channel->inbox.bytes, KIB(64)), KIB(64));
        if (count == 0 || (count < 0 && errno != EINTR))
            return ARRIVAL_CLOSED;
        buf_commit(&channel->inbox.bytes, count < 0 ? 0 : (size_t)count);
    }
}

#include "sandbox/launch/feeder.h"

#include "core/os/file.h"

#include <errno.h>
#include <unistd.h>

void feeder_close(struct feeder *feeder)
{
    watch_cancel(&feeder->watch);
    fd_close(&feeder->fd);
    buf_free(&feeder->queue);
}

static void on_writable(void *context, int events)
{
    struct feeder *feeder = context;
    ssize_t count = feeder->queue.len ? write(feeder->fd, feeder->queue.data, feeder->queue.len) : 0;
    bool broken = (events & (POLLERR | POLLHUP)) || (count < 0 && errno != EAGAIN && errno != EINTR);
    if (count > 0)
        buf_consume(&feeder->queue, (size_t)count);
    if (broken || (feeder->ending && !feeder->queue.len))
        feeder_close(feeder);
    else if (!feeder->queue.len)
        watch_set_events(feeder->watch, 0);
}

bool feeder_open(struct feeder *feeder, int *reading_end, struct loop *loop, struct error *err)
{
    int ends[2];
    if (!fd_pipe(ends, err))
        return false;
    *reading_end = ends[0];
    *feeder = (struct feeder){.fd = ends[1]};
    fd_set_nonblocking(feeder->fd);
    feeder->watch = loop_descriptor(loop, feeder->fd, 0, on_writable, feeder);
    return true;
}

bool feeder_add(struct feeder *feeder, struct view bytes, struct error *err)
{
    if (feeder->fd < 0 || feeder->ending)
        return error_set(err, ERROR_FAILED, "its input is closed");
    if (!buf_append_capped(&feeder->queue, bytes, FEEDER_MAX_BYTES, "the input that it has not read", err))
        return false;
    watch_set_events(feeder->watch, POLLOUT);
    return true;
}

void feeder_end(struct feeder *feeder)
{
    feeder->ending = true;
    if (!feeder->queue.len)
        feeder_close(feeder);
}

#include "core/os/decoy.h"

#include "core/os/file.h"

#include <fcntl.h>
#include <netinet/in.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

enum { MAX_REQUEST = 4096 };

struct decoy {
    struct loop *loop;
    char *answer;
    uint16_t port;
    int listener;
    int client;
    struct watch *accepting;
    struct watch *reading;
    size_t connections;
    struct buf received;
};

bool decoy_listen(int *fd, uint16_t *port, struct error *err)
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    *fd = socket(AF_INET, SOCK_STREAM, 0);
    if (*fd < 0 || fcntl(*fd, F_SETFD, FD_CLOEXEC) != 0 || bind(*fd, (struct sockaddr *)&address, size) != 0 ||
        listen(*fd, 8) != 0 || getsockname(*fd, (struct sockaddr *)&address, &size) != 0)
        return error_errno(err, "cannot listen on loopback for a probe");
    *port = ntohs(address.sin_port);
    return true;
}

static void hang_up(struct decoy *decoy)
{
    watch_cancel(&decoy->reading);
    fd_close(&decoy->client);
}

static void on_request(void *context, int events)
{
    (void)events;
    struct decoy *decoy = context;
    size_t room = MAX_REQUEST - decoy->received.len;
    ssize_t count = read(decoy->client, buf_reserve(&decoy->received, room), room);
    buf_commit(&decoy->received, count > 0 ? (size_t)count : 0);
    if (count > 0 && !view_ends(buf_view(&decoy->received), "\r\n\r\n"))
        return;
    /* The probe that gets no answer reports it. */
    (void)(count > 0 && fd_write_all(decoy->client, view_of(decoy->answer), "a probe's connection", NULL));
    hang_up(decoy);
}

static void on_connection(void *context, int events)
{
    (void)events;
    struct decoy *decoy = context;
    int client = accept(decoy->listener, NULL, NULL); /* NOLINT(android-cloexec-accept): macOS has no accept4 */
    if (client < 0)
        return;
    (void)fcntl(client, F_SETFD, FD_CLOEXEC);
    fd_set_nonblocking(client);
    hang_up(decoy);
    decoy->connections++;
    decoy->client = client;
    buf_free(&decoy->received);
    decoy->reading = loop_descriptor(decoy->loop, client, POLLIN, on_request, decoy);
}

bool decoy_open(struct decoy **decoy, struct loop *loop, const char *answer, struct error *err)
{
    AUTO_FD int listener = -1;
    uint16_t port = 0;
    if (!decoy_listen(&listener, &port, err))
        return false;
    fd_set_nonblocking(listener);
    *decoy = memory_new(1, sizeof **decoy);
    **decoy = (struct decoy){
        .loop = loop, .answer = string_copy(answer), .port = port, .listener = fd_take(&listener), .client = -1};
    (*decoy)->accepting = loop_descriptor(loop, (*decoy)->listener, POLLIN, on_connection, *decoy);
    return true;
}

void decoy_close(struct decoy *decoy)
{
    if (!decoy)
        return;
    hang_up(decoy);
    watch_cancel(&decoy->accepting);
    fd_close(&decoy->listener);
    buf_free(&decoy->received);
    free(decoy->answer);
    free(decoy);
}

uint16_t decoy_port(const struct decoy *decoy)
{
    return decoy->port;
}

size_t decoy_connections(const struct decoy *decoy)
{
    return decoy->connections;
}

struct view decoy_received(const struct decoy *decoy)
{
    return buf_view(&decoy->received);
}

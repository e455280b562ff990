#include "ui/probe/http_decoy.h"

#include "core/os/decoy.h"
#include "core/os/file.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

enum { MAX_REQUEST = 4096 };

struct http_decoy {
    struct loop *loop;
    loop_callback *heard;
    void *context;
    char *answer;
    char *host;
    uint16_t port;
    int listener;
    int client;
    struct watch *accepting;
    struct watch *reading; /* NULL once the client waits for its answer */
    bool reached;
    struct buf received;
};

static void http_decoy_hang_up(struct http_decoy *decoy)
{
    watch_cancel(&decoy->reading);
    fd_close(&decoy->client);
}

static void http_decoy_send_answer(struct http_decoy *decoy)
{
    if (!decoy->answer || decoy->client < 0 || decoy->reading)
        return;
    /* The probe that gets no answer reports it. */
    (void)!fd_write_all(decoy->client, view_of(decoy->answer), "a probe's connection", NULL);
    http_decoy_hang_up(decoy);
}

static void http_decoy_on_request(void *context, int events)
{
    (void)events;
    struct http_decoy *decoy = context;
    size_t room = MAX_REQUEST - decoy->received.len;
    ssize_t count = read(decoy->client, buf_reserve(&decoy->received, room), room);
    buf_commit(&decoy->received, count > 0 ? (size_t)count : 0);
    if (count <= 0) {
        http_decoy_hang_up(decoy);
    } else if (http_decoy_received(decoy, "\r\n\r\n")) {
        watch_cancel(&decoy->reading);
        http_decoy_send_answer(decoy);
        decoy->heard(decoy->context, 0);
    }
}

static void http_decoy_on_connection(void *context, int events)
{
    (void)events;
    struct http_decoy *decoy = context;
    int client = accept(decoy->listener, NULL, NULL); /* NOLINT(android-cloexec-accept): macOS has no accept4 */
    if (client < 0)
        return;
    (void)fcntl(client, F_SETFD, FD_CLOEXEC);
    fd_set_nonblocking(client);
    http_decoy_hang_up(decoy);
    decoy->reached = true;
    decoy->client = client;
    buf_free(&decoy->received);
    decoy->reading = loop_descriptor(decoy->loop, client, POLLIN, http_decoy_on_request, decoy);
}

bool http_decoy_open(struct http_decoy **decoy, struct loop *loop, loop_callback *heard, void *context,
                     struct error *err)
{
    AUTO_FD int listener = -1;
    uint16_t port = 0;
    if (!decoy_listen(&listener, &port, err))
        return false;
    fd_set_nonblocking(listener);
    *decoy = memory_new(1, sizeof **decoy);
    **decoy = (struct http_decoy){.loop = loop,
                                  .heard = heard,
                                  .context = context,
                                  .host = string_format("127.0.0.1:%u", (unsigned)port),
                                  .port = port,
                                  .listener = fd_take(&listener),
                                  .client = -1};
    (*decoy)->accepting = loop_descriptor(loop, (*decoy)->listener, POLLIN, http_decoy_on_connection, *decoy);
    return true;
}

void http_decoy_close(struct http_decoy *decoy)
{
    if (!decoy)
        return;
    http_decoy_hang_up(decoy);
    watch_cancel(&decoy->accepting);
    fd_close(&decoy->listener);
    buf_free(&decoy->received);
    free(decoy->answer);
    free(decoy->host);
    free(decoy);
}

void http_decoy_answer(struct http_decoy *decoy, const struct http_decoy *next)
{
    free(decoy->answer);
    if (next)
        decoy->answer = string_format("HTTP/1.1 307 Temporary Redirect\r\nLocation: http://%s/\r\n"
                                      "Content-Length: 0\r\nConnection: close\r\n\r\n",
                                      next->host);
    else
        decoy->answer = string_copy("HTTP/1.1 200 OK\r\nConnection: close\r\n\r\n{\"data\":[]}");
    http_decoy_send_answer(decoy);
}

const char *http_decoy_host(const struct http_decoy *decoy)
{
    return decoy->host;
}

uint16_t http_decoy_port(const struct http_decoy *decoy)
{
    return decoy->port;
}

bool http_decoy_was_reached(const struct http_decoy *decoy)
{
    return decoy->reached;
}

bool http_decoy_received(const struct http_decoy *decoy, const char *text)
{
    return view_find(buf_view(&decoy->received), view_of(text)) != NOT_FOUND;
}

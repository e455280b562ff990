/* The stdio transport: a program that the gate runs in a sandbox, and that reads and writes one message a line. */
#include "core/os/file.h"
#include "tools/mcp/rpc.h"
#include "tools/mcp/transport.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

enum { LOG_BYTES = 4096, READ_BYTES = 65536 };
#define MAX_UNSENT MIB(32)

struct stdio_pipe {
    struct stdio *stdio;
    int fd;
    struct watch *watch; /* NULL unless it is open */
};

struct stdio {
    struct mcp_transport transport;
    struct stdio_pipe pipes[3]; /* the program's input, output and errors */
    struct buf unsent;
    struct buf partial; /* of a line of its output */
    struct buf log;     /* the end of its errors */
};

static void stdio_close_pipe(struct stdio_pipe *pipe)
{
    if (pipe->watch)
        fd_close(&pipe->fd);
    watch_cancel(&pipe->watch);
}

static void stdio_take_output(struct stdio *stdio, struct view bytes)
{
    while (bytes.len && !stdio->transport.ended) {
        size_t end = size_min(view_find_byte(bytes, '\n'), bytes.len);
        if (!buf_append_capped(&stdio->partial, view_slice(bytes, 0, end), MCP_MAX_MESSAGE, "a message", NULL))
            mcp_transport_overflow(&stdio->transport);
        if (end < bytes.len) {
            mcp_transport_receive(&stdio->transport, 0, buf_view(&stdio->partial));
            buf_free(&stdio->partial);
        }
        bytes = view_from(bytes, end + 1);
    }
}

/* False once nothing more can be read for now. */
static bool stdio_read(struct stdio_pipe *pipe)
{
    struct stdio *stdio = pipe->stdio;
    char bytes[READ_BYTES];
    ssize_t count = read(pipe->fd, bytes, sizeof bytes);
    if (count == 0 || (count < 0 && errno != EAGAIN && errno != EINTR))
        stdio_close_pipe(pipe);
    if (count <= 0)
        return false;
    mcp_transport_count(&stdio->transport, (size_t)count);
    if (pipe == &stdio->pipes[STDOUT_FILENO]) {
        stdio_take_output(stdio, (struct view){bytes, (size_t)count});
    } else {
        buf_append(&stdio->log, (struct view){bytes, (size_t)count});
        buf_consume(&stdio->log, stdio->log.len - size_min(stdio->log.len, LOG_BYTES));
    }
    return !stdio->transport.ended;
}

static void stdio_on_readable(void *pipe, int events)
{
    (void)events;
    stdio_read(pipe);
}

/* A program that has closed its input is about to exit, which the gate then tells. */
static void stdio_on_writable(void *context, int events)
{
    (void)events;
    struct stdio_pipe *pipe = context;
    struct buf *unsent = &pipe->stdio->unsent;
    ssize_t count = write(pipe->fd, buf_string(unsent), unsent->len);
    if (count > 0)
        buf_consume(unsent, (size_t)count);
    watch_set_events(pipe->watch, unsent->len ? POLLOUT : 0);
    if (count < 0 && errno != EAGAIN && errno != EINTR)
        stdio_close_pipe(pipe);
}

static void stdio_take_pipes(struct stdio *stdio)
{
    const struct mcp_setup *setup = stdio->transport.setup;
    for (size_t i = 0; i < COUNT_OF(stdio->pipes); i++) {
        struct stdio_pipe *pipe = &stdio->pipes[i];
        *pipe = (struct stdio_pipe){.stdio = stdio, .fd = peer_take_descriptor(service_peer(setup->service))};
        if (i == STDIN_FILENO)
            pipe->watch = loop_descriptor(setup->loop, pipe->fd, POLLOUT, stdio_on_writable, pipe);
        else
            pipe->watch = loop_descriptor(setup->loop, pipe->fd, POLLIN, stdio_on_readable, pipe);
    }
}

/* What the program wrote before it ended may still be in the pipes. */
static void stdio_take_end(struct stdio *stdio, const cJSON *message)
{
    for (size_t i = STDOUT_FILENO; i < COUNT_OF(stdio->pipes); i++)
        while (stdio->pipes[i].watch && stdio_read(&stdio->pipes[i]))
            continue;
    struct error err;
    struct view log = {0};
    message_get_error(message, &err);
    if (json_true(message, "exited")) {
        log = view_trim(buf_view(&stdio->log));
        error_format(&err, err.kind, "%s%s", err.message, log.len ? "Its last words: " : "It gave no reason.");
    }
    mcp_transport_lose_with_log(&stdio->transport, &err, log);
}

static void stdio_hear(struct mcp_transport *transport, const struct message *message)
{
    if (message_is(message, "launched"))
        stdio_take_pipes((struct stdio *)transport);
    else if (message_is(message, "ended"))
        stdio_take_end((struct stdio *)transport, message->json);
}

static void stdio_send(struct mcp_transport *transport, const struct mcp_outgoing *outgoing)
{
    if (transport->ended)
        return;
    struct stdio *stdio = (struct stdio *)transport;
    struct error err;
    if (!buf_append_capped(&stdio->unsent, outgoing->body, MAX_UNSENT, "the input that it has not read", &err)) {
        mcp_transport_lose(transport, &err);
        return;
    }
    buf_append_byte(&stdio->unsent, '\n');
    /* At once, so that a cancellation gets out even if this process ends next. */
    if (stdio->pipes[STDIN_FILENO].watch)
        stdio_on_writable(&stdio->pipes[STDIN_FILENO], POLLOUT);
    if (outgoing->dispatch == DISPATCH_ONE_WAY)
        mcp_transport_end(transport, outgoing->ticket, 0, NULL);
}

/* All requests share the one stream, so there is nothing to close. */
static void stdio_forget(struct mcp_transport *transport, int64_t ticket, bool answered)
{
    (void)transport;
    (void)ticket;
    (void)answered;
}

static void stdio_close(struct mcp_transport *transport)
{
    struct stdio *stdio = (struct stdio *)transport;
    for (size_t i = 0; i < COUNT_OF(stdio->pipes); i++)
        stdio_close_pipe(&stdio->pipes[i]);
    buf_free(&stdio->unsent);
    buf_free(&stdio->partial);
    buf_free(&stdio->log);
    free(stdio);
}

struct mcp_transport *mcp_stdio_open(const struct mcp_setup *setup)
{
    static const struct mcp_transport_ops ops = {stdio_send, stdio_forget, stdio_hear, stdio_close};
    struct stdio *stdio = memory_new(1, sizeof *stdio);
    stdio->transport = (struct mcp_transport){.ops = &ops, .setup = setup};
    task_report(setup->task, message_new("launch"), VIEW(""));
    return &stdio->transport;
}

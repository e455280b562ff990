/* The stdio transport: a program that the gate runs in a sandbox, and that reads and writes one message a line. */
#include "tools/mcp/rpc.h"
#include "tools/mcp/transport.h"

#include <stdlib.h>

struct stdio {
    struct mcp_transport transport;
    struct buf partial; /* of a line of the program's output */
};

static void stdio_take_output(struct stdio *stdio, struct view bytes)
{
    mcp_transport_count(&stdio->transport, bytes.len);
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

static void stdio_hear(struct mcp_transport *transport, const struct message *message)
{
    struct error err;
    if (message_is(message, "output")) {
        stdio_take_output((struct stdio *)transport, buf_view(&message->body));
    } else if (message_is(message, "logged")) {
        mcp_transport_count(transport, (size_t)json_integer(message->json, "bytes", 0));
    } else if (message_is(message, "exited")) {
        message_get_error(message->json, &err);
        mcp_transport_lose(transport, &err);
    }
}

static void stdio_send(struct mcp_transport *transport, const struct mcp_outgoing *outgoing)
{
    if (transport->ended)
        return;
    AUTO_BUF struct buf line = {0};
    buf_append(&line, outgoing->body);
    buf_append_byte(&line, '\n');
    task_report(transport->setup->task, message_new("input"), buf_view(&line));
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
    buf_free(&stdio->partial);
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

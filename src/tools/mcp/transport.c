#include "tools/mcp/transport.h"

#include "core/base/json_repair.h"
#include "tools/mcp/rpc.h"

#include <stdlib.h>

enum { FLOOD_MESSAGES = 20000 };
#define FLOOD_BYTES MIB(32)

static void transport_on_alarm(void *context, int detail)
{
    struct mcp_transport *transport = context;
    transport->alarm = NULL;
    transport->wake(transport->context, detail);
}

static void transport_queue(struct mcp_transport *transport, struct mcp_arrival arrival, const struct error *failure)
{
    if (transport->ended) {
        mcp_arrival_free(&arrival);
        return;
    }
    if (failure) {
        arrival.failure = memory_new(1, sizeof *failure);
        *arrival.failure = *failure;
    }
    *ARRAY_PUSH(transport->arrivals, transport->count) = arrival;
    if (!transport->alarm)
        transport->alarm = loop_timer(transport->setup->loop, 0, transport_on_alarm, transport);
}

void mcp_transport_lose_with_log(struct mcp_transport *transport, const struct error *failure, struct view log)
{
    struct mcp_arrival arrival = {.kind = ARRIVED_LOSS};
    buf_append(&arrival.text, log);
    transport_queue(transport, arrival, failure);
    transport->ended = true;
}

void mcp_transport_lose(struct mcp_transport *transport, const struct error *failure)
{
    mcp_transport_lose_with_log(transport, failure, VIEW(""));
}

void mcp_transport_end(struct mcp_transport *transport, int64_t ticket, int status, const struct error *failure)
{
    transport_queue(transport, (struct mcp_arrival){.kind = ARRIVED_END, .ticket = ticket, .status = status}, failure);
}

void mcp_transport_count(struct mcp_transport *transport, size_t bytes)
{
    transport->recent_bytes += bytes;
    if (transport->recent_bytes <= FLOOD_BYTES && transport->recent_messages <= FLOOD_MESSAGES)
        return;
    struct error err;
    error_format(&err, ERROR_LIMIT, "it flooded Holdfast with more than %d messages or %zu MiB", FLOOD_MESSAGES,
                 FLOOD_BYTES >> 20);
    mcp_transport_lose(transport, &err);
}

void mcp_transport_receive(struct mcp_transport *transport, int64_t ticket, struct view text)
{
    if (transport->ended || view_trim(text).len == 0)
        return;
    if (text.len > MCP_MAX_MESSAGE) {
        mcp_transport_overflow(transport);
        return;
    }
    struct mcp_arrival arrival = {.kind = ARRIVED_MESSAGE, .ticket = ticket};
    json_repair(&arrival.text, view_trim(text));
    transport_queue(transport, arrival, NULL);
    transport->recent_messages++;
    mcp_transport_count(transport, 0);
}

void mcp_transport_overflow(struct mcp_transport *transport)
{
    struct error err;
    error_format(&err, ERROR_LIMIT, "it sent a message larger than %zu MiB", MCP_MAX_MESSAGE >> 20);
    mcp_transport_lose(transport, &err);
}

void mcp_transport_send(struct mcp_transport *transport, const struct mcp_outgoing *outgoing)
{
    if (outgoing->dispatch == DISPATCH_REQUEST)
        transport->recent_bytes = transport->recent_messages = 0;
    transport->ops->send(transport, outgoing);
}

bool mcp_transport_take(struct mcp_transport *transport, struct mcp_arrival *arrival)
{
    if (transport->taken < transport->count) {
        *arrival = transport->arrivals[transport->taken++];
        return true;
    }
    free(transport->arrivals);
    transport->arrivals = NULL;
    transport->count = transport->taken = 0;
    return false;
}

void mcp_arrival_free(struct mcp_arrival *arrival)
{
    buf_free(&arrival->text);
    free(arrival->failure);
}

void mcp_transport_close(struct mcp_transport **transport)
{
    struct mcp_transport *closing = *transport;
    *transport = NULL;
    if (!closing)
        return;
    for (struct mcp_arrival arrival; mcp_transport_take(closing, &arrival);)
        mcp_arrival_free(&arrival);
    watch_cancel(&closing->alarm);
    closing->ops->close(closing);
}

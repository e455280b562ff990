#include "core/gate/mcp/connection_state.h"

#include "core/base/utf8.h"

#include <stdlib.h>

enum { QUOTED_BYTES = 80 };

static void on_announcement(void *context, int detail)
{
    (void)detail;
    struct mcp_connection *connection = context;
    connection->announcement = NULL;
    connection->changed(connection->context);
}

void mcp_connection_enter(struct mcp_connection *connection, enum mcp_state state)
{
    connection->status.state = state;
    if (!connection->announcement)
        connection->announcement = loop_timer(run_loop(connection->run), 0, on_announcement, connection);
}

void mcp_connection_forget(struct mcp_connection *connection, bool answered)
{
    if (connection->awaited && connection->transport)
        connection->transport->ops->forget(connection->transport, connection->awaited, answered);
    connection->awaited = 0;
    watch_cancel(&connection->deadline);
}

void mcp_connection_fail(struct mcp_connection *connection, const struct error *failure)
{
    AUTO_BUF struct buf masked = {0};
    secrets_mask(&masked, run_secrets(connection->run), view_of(failure->message));
    error_format(&connection->status.failure, failure->kind, "%s", buf_string(&masked));
    mcp_connection_forget(connection, false);
    watch_cancel(&connection->relisting);
    mcp_transport_close(&connection->transport);
    mcp_connection_enter(connection, MCP_FAILED);
}

static void advance(struct mcp_connection *connection, const struct mcp_message *answer, const struct error *failure)
{
    mcp_connection_forget(connection, answer != NULL);
    connection->step(connection, answer, failure);
}

static void on_deadline(void *context, int detail)
{
    (void)detail;
    struct mcp_connection *connection = context;
    struct error err;
    error_format(&err, ERROR_TIMEOUT, "it did not answer within %lld s", (long long)connection->limit_ms / 1000);
    connection->deadline = NULL;
    connection->step(connection, NULL, &err);
}

void mcp_connection_await(struct mcp_connection *connection, int64_t ticket, int64_t limit_ms, mcp_step *step)
{
    mcp_connection_forget(connection, false);
    connection->awaited = ticket;
    connection->step = step;
    connection->http_status = 0;
    connection->limit_ms = limit_ms;
    connection->deadline = loop_timer(run_loop(connection->run), limit_ms, on_deadline, connection);
}

static void dispatch_body(struct mcp_connection *connection, struct mcp_outgoing outgoing, const char *method)
{
    AUTO_STRINGS struct strings headers = {0};
    bool calling = string_equal(method, "tools/call");
    if (mcp_is_stateless(connection) && method)
        strings_take(&headers, string_format("Mcp-Method: %s", method));
    if (calling)
        strings_extend(&headers, &connection->call_headers);
    outgoing.headers = &headers;
    outgoing.revision = connection->status.revision;
    outgoing.greeting = string_equal(method, "initialize");
    outgoing.resumable = !mcp_is_stateless(connection);
    outgoing.parent = calling ? connection->parent : 0;
    mcp_transport_send(connection->transport, &outgoing);
}

int64_t mcp_connection_send(struct mcp_connection *connection, enum mcp_dispatch dispatch, const char *method,
                            struct view members)
{
    int64_t ticket = ++connection->tickets;
    AUTO_BUF struct buf body = {0};
    if (method)
        mcp_rpc_write(&body, dispatch == DISPATCH_ONE_WAY ? 0 : ticket, method, members, mcp_is_stateless(connection));
    dispatch_body(connection, (struct mcp_outgoing){.dispatch = dispatch, .ticket = ticket, .body = buf_view(&body)},
                  method);
    return ticket;
}

static void reply(struct mcp_connection *connection, const struct mcp_message *request)
{
    AUTO_BUF struct buf body = {0};
    mcp_rpc_write_reply(&body, request);
    struct mcp_outgoing outgoing = {
        .dispatch = DISPATCH_ONE_WAY, .ticket = ++connection->tickets, .body = buf_view(&body)};
    dispatch_body(connection, outgoing, NULL);
}

static void break_off(struct mcp_connection *connection, const struct error *failure)
{
    if (connection->awaited)
        advance(connection, NULL, failure);
    else
        mcp_connection_fail(connection, failure);
}

static void take_rubbish(struct mcp_connection *connection, struct view text, struct error *why)
{
    /* A launcher may print a banner before the server itself speaks. */
    if (!connection->server->url && !connection->heard)
        return;
    AUTO_BUF struct buf masked = {0};
    secrets_mask(&masked, run_secrets(connection->run), text);
    struct view start =
        view_slice(buf_view(&masked), 0, utf8_floor(buf_view(&masked), size_min(masked.len, QUOTED_BYTES)));
    error_format(why, ERROR_INVALID, "it sent something that is no MCP message (%s): %.*s", why->message,
                 VIEW_ARGS(start));
    break_off(connection, why);
}

static void take_message(struct mcp_connection *connection, const struct mcp_arrival *arrival)
{
    struct mcp_message message;
    struct error err;
    if (!mcp_rpc_parse(&message, buf_view(&arrival->text), &err)) {
        take_rubbish(connection, buf_view(&arrival->text), &err);
        return;
    }
    connection->heard = true;
    /* An error over HTTP may have no id, but comes on its request's own response. */
    bool refusal = message.kind == MCP_ERROR && connection->awaited && arrival->ticket == connection->awaited;
    if (refusal || mcp_rpc_answers(&message, connection->awaited)) {
        advance(connection, &message, NULL);
    } else if (message.kind == MCP_REQUEST && !mcp_is_stateless(connection)) {
        reply(connection, &message);
    } else if (json_raw_is(message.method, "notifications/tools/list_changed")) {
        connection->stale = true;
        mcp_methods_catch_up(connection);
    }
}

static void take_end(struct mcp_connection *connection, const struct mcp_arrival *arrival)
{
    if (arrival->ticket == connection->stream) {
        connection->stream = 0;
        connection->announces = arrival->status / 100 == 2;
    }
    if (arrival->ticket != connection->awaited)
        return;
    struct error err;
    error_format(&err, ERROR_NETWORK, "it closed the response without an answer");
    connection->http_status = arrival->status;
    advance(connection, NULL, arrival->failure ? arrival->failure : &err);
}

static void on_wake(void *context, int detail)
{
    (void)detail;
    struct mcp_connection *connection = context;
    connection->serving = true;
    for (struct mcp_arrival arrival; connection->transport && mcp_transport_take(connection->transport, &arrival);) {
        if (arrival.kind == ARRIVED_MESSAGE)
            take_message(connection, &arrival);
        else if (arrival.kind == ARRIVED_END)
            take_end(connection, &arrival);
        else
            break_off(connection, arrival.failure);
        mcp_arrival_free(&arrival);
    }
    connection->serving = false;
    if (connection->closed)
        free(connection);
}

void mcp_connection_dial(struct mcp_connection *connection)
{
    mcp_connection_forget(connection, false);
    mcp_transport_close(&connection->transport);
    connection->stream = 0;
    connection->heard = false;
    connection->transport = (connection->server->url ? mcp_http_open : mcp_stdio_open)(
        connection->run, connection->server, on_wake, connection);
}

struct mcp_connection *mcp_connection_open(struct run *run, const struct mcp_server *server, mcp_changed *changed,
                                           void *context)
{
    struct mcp_connection *connection = memory_new(1, sizeof *connection);
    *connection = (struct mcp_connection){.run = run, .server = server, .changed = changed, .context = context};
    mcp_connection_enter(connection, MCP_STARTING);
    mcp_connection_dial(connection);
    mcp_methods_begin(connection);
    return connection;
}

void mcp_connection_close(struct mcp_connection *connection)
{
    if (!connection)
        return;
    mcp_transport_close(&connection->transport);
    watch_cancel(&connection->deadline);
    watch_cancel(&connection->announcement);
    watch_cancel(&connection->relisting);
    strings_free(&connection->status.definitions);
    strings_free(&connection->pages);
    strings_free(&connection->call_headers);
    buf_free(&connection->call);
    connection->closed = true;
    if (!connection->serving)
        free(connection);
}

const struct mcp_status *mcp_connection_status(const struct mcp_connection *connection)
{
    return &connection->status;
}

#include "core/base/json_raw.h"
#include "tools/mcp/connection_state.h"

void mcp_connection_forget(struct mcp_connection *connection, bool answered)
{
    if (connection->awaited && connection->transport)
        connection->transport->ops->forget(connection->transport, connection->awaited, answered);
    connection->awaited = 0;
    watch_cancel(&connection->deadline);
}

void mcp_connection_fail(struct mcp_connection *connection, const struct error *failure)
{
    mcp_connection_forget(connection, false);
    watch_cancel(&connection->relisting);
    cJSON *fields = json_new_object();
    json_set_bool(fields, "log", connection->quotes_log);
    task_reply(connection->setup->task, failure, fields, buf_view(&connection->quote));
    mcp_transport_close(&connection->transport);
    connection->ready = false;
}

static void connection_advance(struct mcp_connection *connection, const struct mcp_message *answer,
                               const struct error *failure)
{
    mcp_connection_forget(connection, answer != NULL);
    connection->step(connection, answer, failure);
}

static void connection_on_deadline(void *context, int detail)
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
    connection->deadline = loop_timer(connection->setup->loop, limit_ms, connection_on_deadline, connection);
    /* The gate keeps a backstop for this time limit, in case this process freezes. */
    task_report(connection->setup->task, message_new("asking"), VIEW(""));
}

static void connection_dispatch_body(struct mcp_connection *connection, struct mcp_outgoing outgoing,
                                     const char *method)
{
    AUTO_STRINGS struct strings headers = {0};
    bool calling = string_equal(method, "tools/call");
    if (mcp_is_stateless(connection) && method)
        strings_take(&headers, string_format("Mcp-Method: %s", method));
    if (calling)
        strings_extend(&headers, &connection->call_headers);
    outgoing.headers = &headers;
    outgoing.revision = connection->revision;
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
    if (dispatch == DISPATCH_REQUEST)
        buf_free(&connection->quote);
    if (method)
        mcp_rpc_write(&body, dispatch == DISPATCH_ONE_WAY ? 0 : ticket, method, members, mcp_is_stateless(connection));
    connection_dispatch_body(
        connection, (struct mcp_outgoing){.dispatch = dispatch, .ticket = ticket, .body = buf_view(&body)}, method);
    return ticket;
}

static void connection_reply(struct mcp_connection *connection, const struct mcp_message *request)
{
    AUTO_BUF struct buf body = {0};
    mcp_rpc_write_reply(&body, request);
    struct mcp_outgoing outgoing = {
        .dispatch = DISPATCH_ONE_WAY, .ticket = ++connection->tickets, .body = buf_view(&body)};
    connection_dispatch_body(connection, outgoing, NULL);
}

static void connection_break_off(struct mcp_connection *connection, const struct error *failure)
{
    if (connection->awaited)
        connection_advance(connection, NULL, failure);
    else
        mcp_connection_fail(connection, failure);
}

static void connection_quote(struct mcp_connection *connection, struct view words, bool log)
{
    buf_truncate(&connection->quote, 0);
    buf_append(&connection->quote, words);
    connection->quotes_log = log;
}

static void connection_take_loss(struct mcp_connection *connection, const struct mcp_arrival *arrival)
{
    connection_quote(connection, buf_view(&arrival->text), true);
    connection_break_off(connection, arrival->failure);
}

static void connection_take_rubbish(struct mcp_connection *connection, struct view text, struct error *why)
{
    /* A launcher may print a banner before the server itself speaks. */
    if (!connection->setup->remote && !connection->heard)
        return;
    connection_quote(connection, text, false);
    error_format(why, ERROR_INVALID, "it sent something that is no MCP message (%s): ", why->message);
    connection_break_off(connection, why);
}

static void connection_take_message(struct mcp_connection *connection, const struct mcp_arrival *arrival)
{
    struct mcp_message message;
    struct error err;
    if (!mcp_rpc_parse(&message, buf_view(&arrival->text), &err)) {
        connection_take_rubbish(connection, buf_view(&arrival->text), &err);
        return;
    }
    connection->heard = true;
    /* An error over HTTP may have no id, but comes on its request's own response. */
    bool refusal = message.kind == MCP_ERROR && connection->awaited && arrival->ticket == connection->awaited;
    if (refusal || mcp_rpc_answers(&message, connection->awaited)) {
        connection_advance(connection, &message, NULL);
    } else if (message.kind == MCP_REQUEST && !mcp_is_stateless(connection)) {
        connection_reply(connection, &message);
    } else if (json_raw_is(message.method, "notifications/tools/list_changed")) {
        connection->stale = true;
        mcp_methods_catch_up(connection);
    }
}

static void connection_take_end(struct mcp_connection *connection, const struct mcp_arrival *arrival)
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
    connection_advance(connection, NULL, arrival->failure ? arrival->failure : &err);
}

static void connection_on_wake(void *context, int detail)
{
    (void)detail;
    struct mcp_connection *connection = context;
    for (struct mcp_arrival arrival; connection->transport && mcp_transport_take(connection->transport, &arrival);) {
        if (arrival.kind == ARRIVED_MESSAGE)
            connection_take_message(connection, &arrival);
        else if (arrival.kind == ARRIVED_END)
            connection_take_end(connection, &arrival);
        else
            connection_take_loss(connection, &arrival);
        mcp_arrival_free(&arrival);
    }
}

void mcp_connection_dial(struct mcp_connection *connection)
{
    mcp_connection_forget(connection, false);
    mcp_transport_close(&connection->transport);
    connection->stream = 0;
    connection->heard = false;
    if (connection->setup->remote)
        connection->transport = mcp_http_open(connection->setup);
    else
        connection->transport = mcp_stdio_open(connection->setup);
    connection->transport->wake = connection_on_wake;
    connection->transport->context = connection;
}

static void connection_on_message(void *context, struct message *message)
{
    struct mcp_connection *connection = context;
    connection->transport->ops->hear(connection->transport, message);
}

struct mcp_connection *mcp_connection_open(struct loop *loop, const struct service *service, struct task *task,
                                           const cJSON *order)
{
    struct mcp_connection *connection = memory_new(1, sizeof *connection);
    connection->setup = memory_new(1, sizeof *connection->setup);
    *connection->setup = (struct mcp_setup){.loop = loop,
                                            .service = service,
                                            .task = task,
                                            .remote = json_true(order, "remote"),
                                            .has_headers = json_true(order, "has_headers"),
                                            .timeout_s = json_integer(order, "timeout_s", 0)};
    task_listen(task, connection_on_message, connection);
    mcp_connection_dial(connection);
    mcp_methods_begin(connection);
    return connection;
}

/* The conversation with a server: finding its era, listing its tools, and calling one. */
#include "core/base/json_raw.h"
#include "tools/mcp/connection_state.h"
#include "tools/mcp/definition.h"

#include <inttypes.h>
#include <stdio.h>

enum { SILENCE_MS = 3000, START_MS = 60000, MAX_DISCOVERIES = 2, MAX_ROUNDS = 8 };
enum { MAX_PAGES = 100, MAX_TOOLS = 512, PROMPT_RELISTINGS = 3, LATE_RELISTING_MS = 10000 };
#define MAX_LISTING MIB(4)

static void methods_set_revision(struct mcp_connection *connection, const char *revision)
{
    (void)snprintf(connection->revision, sizeof connection->revision, "%s", revision);
}

static void methods_ask(struct mcp_connection *connection, const char *method, struct view members, int64_t limit_ms,
                        mcp_step *step)
{
    mcp_connection_forget(connection, false);
    mcp_connection_await(connection, mcp_connection_send(connection, DISPATCH_REQUEST, method, members), limit_ms,
                         step);
}

static bool methods_check_answer(const struct mcp_message *answer, const struct error *failure, struct error *err)
{
    if (!answer) {
        *err = *failure;
        return false;
    }
    return answer->kind == MCP_RESULT || mcp_rpc_explain(answer, err);
}

static void methods_keep_tool(struct mcp_connection *connection, struct view definition)
{
    struct buf tool = {0};
    struct error flaw;
    buf_format(&tool, "{\"tool\":%.*s", VIEW_ARGS(definition));
    if (!mcp_definition_check(definition, connection->setup->remote && mcp_is_stateless(connection), &flaw)) {
        buf_append_string(&tool, ",\"flaw\":");
        json_quote(&tool, view_of(flaw.message));
    }
    buf_append_byte(&tool, '}');
    strings_take(&connection->pages, buf_take(&tool));
}

static bool methods_keep_page(struct mcp_connection *connection, struct view result, struct error *err)
{
    struct view tools = json_raw_member(result, "tools");
    if (!view_starts(tools, "["))
        return error_set(err, ERROR_INVALID, "its list of tools is malformed");
    connection->page_bytes += result.len;
    bool fits = ++connection->page_count <= MAX_PAGES && connection->page_bytes <= MAX_LISTING;
    struct json_cursor cursor = json_cursor_of(tools);
    for (struct view tool; fits && json_cursor_next(&cursor, NULL, &tool);) {
        if (view_starts(json_raw_member(tool, "name"), "\""))
            methods_keep_tool(connection, tool);
        fits = connection->pages.count <= MAX_TOOLS;
    }
    return fits || error_set(err, ERROR_LIMIT, "it lists more than %d tools, %d pages or %zu MiB", MAX_TOOLS, MAX_PAGES,
                             MAX_LISTING >> 20);
}

static void methods_become_ready(struct mcp_connection *connection)
{
    AUTO_BUF struct buf tools = {0};
    buf_append_byte(&tools, '[');
    strings_join(&tools, &connection->pages, ",");
    buf_append_byte(&tools, ']');
    strings_free(&connection->pages);
    connection->ready = true;
    connection->listings++;
    task_report(connection->setup->task, message_new("listed"), buf_view(&tools));
    mcp_methods_catch_up(connection);
}

static void methods_on_page(struct mcp_connection *connection, const struct mcp_message *answer,
                            const struct error *failure)
{
    struct error err;
    if (!methods_check_answer(answer, failure, &err) || !methods_keep_page(connection, answer->content, &err)) {
        mcp_connection_fail(connection, &err);
        return;
    }
    struct view cursor = json_raw_member(answer->content, "nextCursor");
    if (!view_starts(cursor, "\"")) {
        methods_become_ready(connection);
        return;
    }
    AUTO_FREE char *members = string_format("\"cursor\":%.*s", VIEW_ARGS(cursor));
    methods_ask(connection, "tools/list", view_of(members), START_MS, methods_on_page);
}

static bool methods_lacks_stream(const struct mcp_connection *connection)
{
    return connection->announces && !connection->stream && (connection->setup->remote || mcp_is_stateless(connection));
}

static void methods_list(struct mcp_connection *connection)
{
    if (methods_lacks_stream(connection))
        connection->stream = mcp_connection_send(connection, DISPATCH_STANDING,
                                                 mcp_is_stateless(connection) ? "subscriptions/listen" : NULL,
                                                 VIEW("\"notifications\":{\"toolsListChanged\":true}"));
    connection->stale = false;
    connection->page_count = connection->page_bytes = 0;
    strings_free(&connection->pages);
    methods_ask(connection, "tools/list", VIEW(""), START_MS, methods_on_page);
}

static void methods_relist(void *context, int detail)
{
    (void)detail;
    struct mcp_connection *connection = context;
    connection->relisting = NULL;
    if (connection->awaited || !connection->stale)
        return;
    connection->relistings++;
    connection->ready = false;
    task_report(connection->setup->task, message_new("listing"), VIEW(""));
    methods_list(connection);
}

void mcp_methods_catch_up(struct mcp_connection *connection)
{
    if (!connection->stale || connection->awaited || !connection->ready)
        return;
    if (connection->relistings < PROMPT_RELISTINGS) {
        watch_cancel(&connection->relisting);
        methods_relist(connection, 0);
    } else if (!connection->relisting) {
        connection->relisting = loop_timer(connection->setup->loop, LATE_RELISTING_MS, methods_relist, connection);
    }
}

static void methods_note_capabilities(struct mcp_connection *connection, struct view result)
{
    struct view tools = json_raw_member(json_raw_member(result, "capabilities"), "tools");
    connection->announces = view_is(json_raw_member(tools, "listChanged"), "true");
}

/* However that notification fared, the listing shows whether the server is of use. */
static void methods_on_initialized(struct mcp_connection *connection, const struct mcp_message *answer,
                                   const struct error *failure)
{
    if (!answer && connection->transport->ended)
        mcp_connection_fail(connection, failure);
    else
        methods_list(connection);
}

static void methods_greet(struct mcp_connection *connection);

/* Some older programs exit when the first request is not `initialize`; a slow one, only after that has been sent. */
static bool methods_greet_afresh(struct mcp_connection *connection, const struct error *failure)
{
    bool exited = !connection->setup->remote && connection->transport->ended && failure->kind == ERROR_FAILED;
    if (!exited || connection->redialled)
        return false;
    connection->redialled = true;
    mcp_connection_dial(connection);
    methods_greet(connection);
    return true;
}

static void methods_on_greeted(struct mcp_connection *connection, const struct mcp_message *answer,
                               const struct error *failure)
{
    struct error err;
    if (!answer && methods_greet_afresh(connection, failure))
        return;
    if (answer && mcp_rpc_is_stateless_error(answer) && connection->discoveries < MAX_DISCOVERIES) {
        mcp_methods_begin(connection);
        return;
    }
    if (!methods_check_answer(answer, failure, &err)) {
        mcp_connection_fail(connection, &err);
        return;
    }
    const char *revision = mcp_rpc_agreed_revision(answer->content);
    if (!revision) {
        error_format(&err, ERROR_INVALID, "it speaks a revision of MCP that Holdfast does not know");
        mcp_connection_fail(connection, &err);
        return;
    }
    methods_set_revision(connection, revision);
    methods_note_capabilities(connection, answer->content);
    int64_t ticket = mcp_connection_send(connection, DISPATCH_ONE_WAY, "notifications/initialized", VIEW(""));
    mcp_connection_await(connection, ticket, START_MS, methods_on_initialized);
}

static void methods_greet(struct mcp_connection *connection)
{
    AUTO_BUF struct buf members = {0};
    mcp_rpc_write_greeting(&members);
    methods_set_revision(connection, "");
    connection->greeted = true;
    methods_ask(connection, "initialize", buf_view(&members), START_MS, methods_on_greeted);
}

static void methods_on_undiscovered(struct mcp_connection *connection, const struct error *failure)
{
    bool older = connection->setup->remote ? connection->http_status && failure->kind != ERROR_USAGE
                                           : !connection->transport->ended;
    if (older && !connection->greeted)
        methods_greet(connection);
    else if (!methods_greet_afresh(connection, failure))
        mcp_connection_fail(connection, failure);
}

static void methods_on_discovered(struct mcp_connection *connection, const struct mcp_message *answer,
                                  const struct error *failure)
{
    struct error err;
    if (!answer) {
        methods_on_undiscovered(connection, failure);
        return;
    }
    struct view supported = answer->kind == MCP_RESULT
                                ? json_raw_member(answer->content, "supportedVersions")
                                : json_raw_member(json_raw_member(answer->content, "data"), "supported");
    bool stateless = mcp_rpc_lists(supported, MCP_STATELESS_REVISION);
    if (stateless && answer->kind == MCP_RESULT) {
        methods_note_capabilities(connection, answer->content);
        methods_list(connection);
    } else if (stateless && connection->discoveries < MAX_DISCOVERIES) {
        mcp_methods_begin(connection);
    } else if (!connection->greeted) {
        methods_greet(connection);
    } else {
        if (methods_check_answer(answer, failure, &err))
            error_format(&err, ERROR_INVALID, "it speaks no revision of MCP that Holdfast knows");
        mcp_connection_fail(connection, &err);
    }
}

void mcp_methods_begin(struct mcp_connection *connection)
{
    /* An older program may ignore the question. A slow stateless one corrects the guess by refusing `initialize`. */
    bool may_ignore = !connection->setup->remote && !connection->greeted;
    connection->discoveries++;
    methods_set_revision(connection, MCP_STATELESS_REVISION);
    methods_ask(connection, "server/discover", VIEW(""), may_ignore ? SILENCE_MS : START_MS, methods_on_discovered);
}

static void methods_withdraw(struct mcp_connection *connection)
{
    int64_t ticket = connection->awaited;
    mcp_connection_forget(connection, false);
    if (!ticket || (connection->setup->remote && mcp_is_stateless(connection)))
        return;
    AUTO_FREE char *members = string_format("\"requestId\":%" PRId64, ticket);
    mcp_connection_send(connection, DISPATCH_ONE_WAY, "notifications/cancelled", view_of(members));
}

static void methods_on_cancel(void *context, struct message *message)
{
    (void)message;
    struct mcp_connection *connection = context;
    struct error err;
    error_format(&err, ERROR_INTERRUPTED, "the call was cancelled");
    methods_withdraw(connection);
    mcp_methods_catch_up(connection);
    task_reply(connection->caller, &err, NULL, VIEW(""));
    connection->caller = NULL;
}

static void methods_on_called(struct mcp_connection *connection, const struct mcp_message *answer,
                              const struct error *failure);

static bool methods_call_again(struct mcp_connection *connection, struct view result, struct error *err)
{
    AUTO_BUF struct buf members = {0};
    buf_append(&members, buf_view(&connection->call));
    if (++connection->rounds > MAX_ROUNDS)
        return error_set(err, ERROR_LIMIT, "it asked for more input %d times", MAX_ROUNDS);
    if (!mcp_rpc_write_inputs(&members, result, err))
        return false;
    methods_ask(connection, "tools/call", buf_view(&members), connection->setup->timeout_s * 1000, methods_on_called);
    return true;
}

static void methods_on_called(struct mcp_connection *connection, const struct mcp_message *answer,
                              const struct error *failure)
{
    struct error err;
    if (!answer) {
        methods_withdraw(connection);
        mcp_connection_fail(connection, failure);
        return;
    }
    bool done = methods_check_answer(answer, failure, &err);
    if (done && json_raw_is(json_raw_member(answer->content, "resultType"), "input_required")) {
        if (methods_call_again(connection, answer->content, &err))
            return;
        done = false;
    }
    /* Changes may have been missed while there was no stream. */
    connection->stale = connection->stale || methods_lacks_stream(connection);
    connection->relistings = 0;
    mcp_methods_catch_up(connection);
    if (done)
        task_reply(connection->caller, NULL, NULL, answer->content);
    else
        task_reply(connection->caller, &err, NULL, VIEW(""));
    connection->caller = NULL;
}

void mcp_connection_call(struct mcp_connection *connection, struct task *task, const struct message *order)
{
    /* The order crossed with news of a changed list, which the gate must first check against the pins. */
    if (!connection->ready || connection->caller || json_integer(order->json, "listing", 0) != connection->listings) {
        cJSON *fields = json_new_object();
        json_set_bool(fields, "unsent", true);
        task_reply(task, NULL, fields, VIEW(""));
        return;
    }
    task_listen(task, methods_on_cancel, connection);
    connection->caller = task;
    connection->parent = json_integer(order->json, "permit", 0);
    connection->rounds = 0;
    buf_truncate(&connection->call, 0);
    buf_append_string(&connection->call, "\"name\":");
    json_quote(&connection->call, view_of(json_text(order->json, "tool")));
    buf_format(&connection->call, ",\"arguments\":%s", buf_string(&order->body));
    strings_free(&connection->call_headers);
    if (connection->setup->remote && mcp_is_stateless(connection))
        mcp_definition_headers(&connection->call_headers, view_of(json_text(order->json, "definition")),
                               buf_view(&order->body));
    methods_ask(connection, "tools/call", buf_view(&connection->call), connection->setup->timeout_s * 1000,
                methods_on_called);
}

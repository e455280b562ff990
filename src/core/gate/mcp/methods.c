/* The conversation with a server: finding its era, listing its tools, and calling one. */
#include "core/gate/mcp/connection_state.h"
#include "core/gate/mcp/definition.h"

#include <inttypes.h>
#include <stdio.h>

enum { SILENCE_MS = 3000, START_MS = 60000, MAX_DISCOVERIES = 2, MAX_ROUNDS = 8 };
enum { MAX_PAGES = 100, MAX_TOOLS = 512, PROMPT_RELISTINGS = 3, LATE_RELISTING_MS = 10000 };
#define MAX_LISTING MIB(4)

static void set_revision(struct mcp_connection *connection, const char *revision)
{
    (void)snprintf(connection->status.revision, sizeof connection->status.revision, "%s", revision);
}

static void ask(struct mcp_connection *connection, const char *method, struct view members, int64_t limit_ms,
                mcp_step *step)
{
    mcp_connection_forget(connection, false);
    mcp_connection_await(connection, mcp_connection_send(connection, DISPATCH_REQUEST, method, members), limit_ms,
                         step);
}

static bool check_answer(const struct mcp_message *answer, const struct error *failure, struct error *err)
{
    if (!answer) {
        *err = *failure;
        return false;
    }
    return answer->kind == MCP_RESULT || mcp_rpc_explain(answer, err);
}

static bool keep_page(struct mcp_connection *connection, struct view result, struct error *err)
{
    struct view tools = json_raw_member(result, "tools");
    if (!view_starts(tools, "["))
        return error_set(err, ERROR_INVALID, "its list of tools is malformed");
    connection->page_bytes += result.len;
    bool fits = ++connection->page_count <= MAX_PAGES && connection->page_bytes <= MAX_LISTING;
    struct json_cursor cursor = json_cursor_of(tools);
    for (struct view tool; fits && json_cursor_next(&cursor, NULL, &tool);) {
        AUTO_BUF struct buf masked = {0};
        secrets_mask_json(&masked, run_secrets(connection->run), tool);
        if (view_starts(json_raw_member(tool, "name"), "\"") && json_validate(buf_view(&masked), NULL))
            strings_take(&connection->pages, buf_take(&masked));
        fits = connection->pages.count <= MAX_TOOLS;
    }
    return fits || error_set(err, ERROR_LIMIT, "it lists more than %d tools, %d pages or %zu MiB", MAX_TOOLS, MAX_PAGES,
                             MAX_LISTING >> 20);
}

static void become_ready(struct mcp_connection *connection)
{
    strings_free(&connection->status.definitions);
    connection->status.definitions = connection->pages;
    connection->pages = (struct strings){0};
    mcp_connection_enter(connection, MCP_READY);
    mcp_methods_catch_up(connection);
}

static void on_page(struct mcp_connection *connection, const struct mcp_message *answer, const struct error *failure)
{
    struct error err;
    if (!check_answer(answer, failure, &err) || !keep_page(connection, answer->content, &err)) {
        mcp_connection_fail(connection, &err);
        return;
    }
    struct view cursor = json_raw_member(answer->content, "nextCursor");
    if (!view_starts(cursor, "\"")) {
        become_ready(connection);
        return;
    }
    AUTO_FREE char *members = string_format("\"cursor\":%.*s", VIEW_ARGS(cursor));
    ask(connection, "tools/list", view_of(members), START_MS, on_page);
}

static bool lacks_stream(const struct mcp_connection *connection)
{
    return connection->announces && !connection->stream && (connection->server->url || mcp_is_stateless(connection));
}

static void list(struct mcp_connection *connection)
{
    if (lacks_stream(connection))
        connection->stream = mcp_connection_send(connection, DISPATCH_STANDING,
                                                 mcp_is_stateless(connection) ? "subscriptions/listen" : NULL,
                                                 VIEW("\"notifications\":{\"toolsListChanged\":true}"));
    connection->stale = false;
    connection->page_count = connection->page_bytes = 0;
    strings_free(&connection->pages);
    ask(connection, "tools/list", VIEW(""), START_MS, on_page);
}

static void relist(void *context, int detail)
{
    (void)detail;
    struct mcp_connection *connection = context;
    connection->relisting = NULL;
    if (connection->awaited || !connection->stale)
        return;
    connection->relistings++;
    mcp_connection_enter(connection, MCP_STARTING);
    list(connection);
}

void mcp_methods_catch_up(struct mcp_connection *connection)
{
    if (!connection->stale || connection->awaited || connection->status.state != MCP_READY)
        return;
    if (connection->relistings < PROMPT_RELISTINGS) {
        watch_cancel(&connection->relisting);
        relist(connection, 0);
    } else if (!connection->relisting) {
        connection->relisting = loop_timer(run_loop(connection->run), LATE_RELISTING_MS, relist, connection);
    }
}

static void note_capabilities(struct mcp_connection *connection, struct view result)
{
    struct view tools = json_raw_member(json_raw_member(result, "capabilities"), "tools");
    connection->announces = view_is(json_raw_member(tools, "listChanged"), "true");
}

/* However that notification fared, the listing shows whether the server is of use. */
static void on_initialized(struct mcp_connection *connection, const struct mcp_message *answer,
                           const struct error *failure)
{
    if (!answer && connection->transport->deaf)
        mcp_connection_fail(connection, failure);
    else
        list(connection);
}

static void greet(struct mcp_connection *connection);

/* Some older programs exit when the first request is not `initialize`; a slow one, only after that has been sent. */
static bool greet_afresh(struct mcp_connection *connection, const struct error *failure)
{
    bool exited = !connection->server->url && connection->transport->deaf && failure->kind == ERROR_FAILED;
    if (!exited || connection->redialled)
        return false;
    connection->redialled = true;
    mcp_connection_dial(connection);
    greet(connection);
    return true;
}

static void on_greeted(struct mcp_connection *connection, const struct mcp_message *answer, const struct error *failure)
{
    struct error err;
    if (!answer && greet_afresh(connection, failure))
        return;
    if (answer && mcp_rpc_is_stateless_error(answer) && connection->discoveries < MAX_DISCOVERIES) {
        mcp_methods_begin(connection);
        return;
    }
    if (!check_answer(answer, failure, &err)) {
        mcp_connection_fail(connection, &err);
        return;
    }
    const char *revision = mcp_rpc_agreed_revision(answer->content);
    if (!revision) {
        error_format(&err, ERROR_INVALID, "it speaks a revision of MCP that Holdfast does not know");
        mcp_connection_fail(connection, &err);
        return;
    }
    set_revision(connection, revision);
    note_capabilities(connection, answer->content);
    int64_t ticket = mcp_connection_send(connection, DISPATCH_ONE_WAY, "notifications/initialized", VIEW(""));
    mcp_connection_await(connection, ticket, START_MS, on_initialized);
}

static void greet(struct mcp_connection *connection)
{
    AUTO_BUF struct buf members = {0};
    mcp_rpc_write_greeting(&members);
    set_revision(connection, "");
    connection->greeted = true;
    ask(connection, "initialize", buf_view(&members), START_MS, on_greeted);
}

static void on_undiscovered(struct mcp_connection *connection, const struct error *failure)
{
    bool older = connection->server->url ? connection->http_status && failure->kind != ERROR_USAGE
                                         : !connection->transport->deaf;
    if (older && !connection->greeted)
        greet(connection);
    else if (!greet_afresh(connection, failure))
        mcp_connection_fail(connection, failure);
}

static void on_discovered(struct mcp_connection *connection, const struct mcp_message *answer,
                          const struct error *failure)
{
    struct error err;
    if (!answer) {
        on_undiscovered(connection, failure);
        return;
    }
    struct view supported = answer->kind == MCP_RESULT
                                ? json_raw_member(answer->content, "supportedVersions")
                                : json_raw_member(json_raw_member(answer->content, "data"), "supported");
    bool stateless = mcp_rpc_lists(supported, MCP_STATELESS_REVISION);
    if (stateless && answer->kind == MCP_RESULT) {
        note_capabilities(connection, answer->content);
        list(connection);
    } else if (stateless && connection->discoveries < MAX_DISCOVERIES) {
        mcp_methods_begin(connection);
    } else if (!connection->greeted) {
        greet(connection);
    } else {
        if (check_answer(answer, failure, &err))
            error_format(&err, ERROR_INVALID, "it speaks no revision of MCP that Holdfast knows");
        mcp_connection_fail(connection, &err);
    }
}

void mcp_methods_begin(struct mcp_connection *connection)
{
    /* An older program may ignore the question. A slow stateless one corrects the guess by refusing `initialize`. */
    bool may_ignore = !connection->server->url && !connection->greeted;
    connection->discoveries++;
    set_revision(connection, MCP_STATELESS_REVISION);
    ask(connection, "server/discover", VIEW(""), may_ignore ? SILENCE_MS : START_MS, on_discovered);
}

static void withdraw(struct mcp_connection *connection)
{
    int64_t ticket = connection->awaited;
    mcp_connection_forget(connection, false);
    if (!ticket || (connection->server->url && mcp_is_stateless(connection)))
        return;
    AUTO_FREE char *members = string_format("\"requestId\":%" PRId64, ticket);
    mcp_connection_send(connection, DISPATCH_ONE_WAY, "notifications/cancelled", view_of(members));
}

void mcp_connection_cancel(struct mcp_connection *connection)
{
    withdraw(connection);
    mcp_methods_catch_up(connection);
}

static void on_called(struct mcp_connection *connection, const struct mcp_message *answer, const struct error *failure);

static bool call_again(struct mcp_connection *connection, struct view result, struct error *err)
{
    AUTO_BUF struct buf members = {0};
    buf_append(&members, buf_view(&connection->call));
    if (++connection->rounds > MAX_ROUNDS)
        return error_set(err, ERROR_LIMIT, "it asked for more input %d times", MAX_ROUNDS);
    if (!mcp_rpc_write_inputs(&members, result, err))
        return false;
    ask(connection, "tools/call", buf_view(&members), connection->server->timeout_s * 1000, on_called);
    return true;
}

static void on_called(struct mcp_connection *connection, const struct mcp_message *answer, const struct error *failure)
{
    struct error err;
    bool done = check_answer(answer, failure, &err);
    if (done && json_raw_is(json_raw_member(answer->content, "resultType"), "input_required")) {
        if (call_again(connection, answer->content, &err))
            return;
        done = false;
    }
    if (answer) {
        /* Changes may have been missed while there was no stream. */
        connection->stale = connection->stale || lacks_stream(connection);
        connection->relistings = 0;
        mcp_methods_catch_up(connection);
    } else {
        withdraw(connection);
        mcp_connection_fail(connection, &err);
    }
    connection->answered(connection->caller, done ? answer->content : VIEW(""), done ? NULL : &err);
}

void mcp_connection_call(struct mcp_connection *connection, struct view definition, struct view arguments,
                         int64_t parent, mcp_answered *answered, void *context)
{
    connection->answered = answered;
    connection->caller = context;
    connection->parent = parent;
    connection->rounds = 0;
    buf_truncate(&connection->call, 0);
    buf_format(&connection->call, "\"name\":%.*s,\"arguments\":%.*s", VIEW_ARGS(json_raw_member(definition, "name")),
               VIEW_ARGS(arguments));
    strings_free(&connection->call_headers);
    if (connection->server->url && mcp_is_stateless(connection))
        mcp_definition_headers(&connection->call_headers, definition, arguments);
    ask(connection, "tools/call", buf_view(&connection->call), connection->server->timeout_s * 1000, on_called);
}

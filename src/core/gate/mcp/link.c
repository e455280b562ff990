#include "core/gate/mcp/link.h"

#include "core/base/utf8.h"
#include "core/gate/commands/inspection.h"
#include "core/gate/mcp/program.h"
#include "core/gate/mcp/remote.h"
#include "core/store/mcp_pins.h"

#include <stdlib.h>

/* A program that exits when it is asked for its revision is started a second time. */
enum { MAX_LAUNCHES = 2, MAX_HELD = 16, MAX_TOOLS = 512, QUOTED_BYTES = 80, QUOTED_LOG_BYTES = 400 };
#define MAX_LIST MIB(5)

/* What must wait until a stdio server's sandbox has passed an inspection: all that comes from the server, and a call.
 */
struct held {
    enum held_kind { HELD_LISTING, HELD_LIST, HELD_FAILURE, HELD_CALL, HELD_ANSWER } kind;
    struct message message;
    int64_t call; /* the action that was under way */
};

struct mcp_link {
    struct run *run;
    const struct mcp_server *server;
    struct mcp_status *status;
    loop_callback *changed;
    void *context;

    struct worker *worker;
    struct order *connection; /* NULL once it has had its reply */
    struct mcp_remote *remote;
    struct mcp_program *program;
    int launches;
    int64_t listings;

    struct held *held;
    size_t held_count;
    struct inspection *inspection;
    struct watch *release;

    const struct action *call;
    struct order *call_order;
    mcp_answered *answered;
};

static void link_stop(struct mcp_link *link)
{
    mcp_remote_close(&link->remote);
    mcp_program_close(&link->program);
    worker_stop(&link->worker);
    link->connection = link->call_order = NULL;
    inspection_cancel(&link->inspection);
    watch_cancel(&link->release);
    while (link->held_count)
        message_free(&link->held[--link->held_count].message);
}

static void link_answer(struct mcp_link *link, struct view result, const struct error *failure)
{
    const struct action *call = link->call;
    link->call = NULL;
    if (call)
        link->answered(call->owner, result, failure);
}

static void link_fail(void *context, const struct error *failure)
{
    struct mcp_link *link = context;
    AUTO_BUF struct buf masked = {0};
    secrets_mask(&masked, run_secrets(link->run), view_of(failure->message));
    error_format(&link->status->failure, failure->kind, "%s", buf_string(&masked));
    link->status->state = MCP_FAILED;
    link_stop(link);
    link->changed(link->context, 0);
    link_answer(link, VIEW(""), &link->status->failure);
}

/* The body is the end of the server's log, or what it sent in place of a message. It is masked before it is cut. */
static void link_take_failure(struct mcp_link *link, const struct message *reply)
{
    AUTO_BUF struct buf masked = {0};
    secrets_mask(&masked, run_secrets(link->run), buf_view(&reply->body));
    struct view quote = view_trim(buf_view(&masked));
    if (json_true(reply->json, "log"))
        quote = view_from(quote, utf8_floor(quote, quote.len - size_min(quote.len, QUOTED_LOG_BYTES)));
    else
        quote = view_slice(quote, 0, utf8_floor(quote, size_min(quote.len, QUOTED_BYTES)));
    struct error err;
    message_get_error(reply->json, &err);
    error_format(&err, err.kind, "%s%.*s", err.message, VIEW_ARGS(quote));
    link_fail(link, &err);
}

void mcp_status_free(struct mcp_status *status)
{
    for (size_t i = 0; i < status->count; i++) {
        free(status->tools[i].name);
        free(status->tools[i].definition);
        free(status->tools[i].text);
        free(status->tools[i].flaw);
        free(status->tools[i].label);
    }
    free(status->tools);
    *status = (struct mcp_status){0};
}

/* A new copy of a string member, or NULL. */
static char *link_copy_member(struct view object, const char *name)
{
    AUTO_BUF struct buf text = {0};
    return json_unquote(&text, json_raw_member(object, name)) ? buf_take(&text) : NULL;
}

static void link_take_list(struct mcp_link *link, struct view list)
{
    struct mcp_status *status = link->status;
    mcp_status_free(status);
    struct json_cursor cursor = json_cursor_of(list);
    for (struct view item; status->count < MAX_TOOLS && json_cursor_next(&cursor, NULL, &item);) {
        AUTO_BUF struct buf masked = {0};
        secrets_mask_json(&masked, run_secrets(link->run), item);
        if (!json_validate(buf_view(&masked), NULL))
            continue;
        struct view definition = json_raw_member(buf_view(&masked), "tool");
        char *name = link_copy_member(definition, "name");
        if (!name)
            continue;
        struct buf text = {0};
        mcp_definition_write(&text, definition);
        *ARRAY_PUSH(status->tools, status->count) = (struct mcp_tool){
            name, view_copy(definition), buf_take(&text), link_copy_member(buf_view(&masked), "flaw"), NULL};
    }
    link->listings++;
    status->state = MCP_READY;
}

static void link_take_answer(struct mcp_link *link, const struct message *reply)
{
    struct view result = buf_view(&reply->body);
    struct error err = {ERROR_INVALID, "its result is not a JSON object"};
    if (json_true(reply->json, "unsent"))
        link_answer(link, VIEW(""), NULL);
    else if ((json_true(reply->json, "ok") || message_get_error(reply->json, &err)) && view_starts(result, "{") &&
             json_validate(result, &err))
        link_answer(link, result, NULL);
    else
        link_answer(link, VIEW(""), &err);
}

static void link_on_answer(void *context, struct message *reply, const struct error *failure);

static void link_release(struct mcp_link *link, struct held *held)
{
    static const struct order_handlers handlers = {.done = link_on_answer};
    bool current = link->call && link->call->number == held->call;
    switch (held->kind) {
    case HELD_LISTING:
        link->status->state = MCP_STARTING;
        link->changed(link->context, 0);
        break;
    case HELD_LIST:
        link_take_list(link, buf_view(&held->message.body));
        link->changed(link->context, 0);
        break;
    case HELD_FAILURE:
        link_take_failure(link, &held->message);
        break;
    case HELD_CALL:
        if (current)
            link->call_order =
                worker_order(link->worker, link->call->permit, json_copy(held->message.json),
                             view_of(permit_effect(link->call->permit, EFFECT_MCP)->text), &handlers, link);
        break;
    case HELD_ANSWER:
        if (current)
            link_take_answer(link, &held->message);
        break;
    }
}

static void link_on_inspected(void *context, bool passed)
{
    struct mcp_link *link = context;
    link->inspection = NULL;
    if (!passed)
        link_fail(link, &(struct error){ERROR_FAILED, "it could not be inspected"});
    for (size_t i = 0; i < link->held_count; i++) {
        struct held held = link->held[i];
        link->held[i].message = (struct message){0};
        link_release(link, &held);
        message_free(&held.message);
    }
    link->held_count = 0;
}

static void link_on_release(void *context, int detail)
{
    (void)detail;
    struct mcp_link *link = context;
    link->release = NULL;
    link_on_inspected(link, true);
}

/* Takes the message's parts. An inspection covers only what was held before it began, so it begins anew. */
static void link_hold(struct mcp_link *link, enum held_kind kind, struct message *message)
{
    *ARRAY_PUSH(link->held, link->held_count) = (struct held){kind, *message, link->call ? link->call->number : 0};
    *message = (struct message){0};
    inspection_cancel(&link->inspection);
    watch_cancel(&link->release);
    if (mcp_program_action(link->program))
        link->inspection = inspection_start(link->run, mcp_program_action(link->program), link_on_inspected, link);
    else
        link->release = loop_timer(run_loop(link->run), 0, link_on_release, link);
}

static void link_on_answer(void *context, struct message *reply, const struct error *failure)
{
    struct mcp_link *link = context;
    link->call_order = NULL;
    message_reply(reply->json, failure);
    link_hold(link, HELD_ANSWER, reply);
}

static void link_on_disconnected(void *context, struct message *reply, const struct error *failure)
{
    struct mcp_link *link = context;
    link->connection = NULL;
    mcp_remote_close(&link->remote);
    message_reply(reply->json, failure);
    link_hold(link, HELD_FAILURE, reply);
}

static void link_on_launched(void *context, int pipes[3])
{
    struct mcp_link *link = context;
    for (size_t i = 0; i < 3; i++)
        peer_attach_descriptor(worker_peer(link->worker), pipes[i]);
    if (link->connection)
        order_send(link->connection, message_new("launched"), VIEW(""));
}

static void link_on_ended(void *context, const struct error *why, bool exited)
{
    struct mcp_link *link = context;
    if (!link->connection)
        return;
    cJSON *message = message_new("ended");
    mcp_remote_set_error(message, link->run, why);
    json_set_bool(message, "exited", exited);
    order_send(link->connection, message, VIEW(""));
}

static bool link_on_report(void *context, struct message *report)
{
    static const struct mcp_program_handlers handlers = {link_on_launched, link_on_ended, link_fail};
    struct mcp_link *link = context;
    bool listed = message_is(report, "listed");
    if (listed || message_is(report, "listing")) {
        if (link->held_count >= MAX_HELD || report->body.len > MAX_LIST ||
            (listed && !json_validate(buf_view(&report->body), NULL)))
            return false;
        link_hold(link, listed ? HELD_LIST : HELD_LISTING, report);
    } else if (link->remote) {
        return mcp_remote_serve(link->remote, report, link->call);
    } else if (message_is(report, "launch") && ++link->launches <= MAX_LAUNCHES) {
        mcp_program_close(&link->program);
        link->program = mcp_program_start(link->run, link->server, &handlers, link);
    } else {
        return false;
    }
    return true;
}

struct mcp_link *mcp_link_open(struct run *run, const struct mcp_server *server, struct mcp_status *status,
                               loop_callback *changed, void *context)
{
    static const struct order_handlers handlers = {link_on_disconnected, link_on_report};
    const struct worker_setup setup = {.folder = run_helpers(run), .program = "holdfast-mcp", .name = "MCP"};
    struct mcp_link *link = memory_new(1, sizeof *link);
    *link = (struct mcp_link){.run = run, .server = server, .status = status, .changed = changed, .context = context};
    status->state = MCP_STARTING;
    cJSON *order = message_new("connect");
    json_set_bool(order, "remote", server->url != NULL);
    json_set_bool(order, "has_headers", server->headers.count > 0);
    json_set_integer(order, "timeout_s", server->timeout_s);
    link->worker = worker_start(run_loop(run), &setup);
    /* It permits nothing: each launch and request that the worker asks for is an action of its own. */
    link->connection = worker_query(link->worker, order, VIEW(""), &handlers, link);
    if (server->url)
        link->remote = mcp_remote_open(run, server, link->connection);
    return link;
}

void mcp_link_close(struct mcp_link *link)
{
    if (!link)
        return;
    link_stop(link);
    free(link->held);
    free(link);
}

bool mcp_link_call(struct mcp_link *link, const struct action *call, const char *definition, mcp_answered *answered)
{
    if (link->call)
        return false;
    link->call = call;
    link->answered = answered;
    struct message order = {.json = message_new("call")};
    json_set_string(order.json, "tool", permit_effect(call->permit, EFFECT_MCP)->tool);
    json_set_string(order.json, "definition", definition);
    json_set_integer(order.json, "listing", link->listings);
    link_hold(link, HELD_CALL, &order);
    return true;
}

void mcp_link_cancel(struct mcp_link *link)
{
    order_abandon(&link->call_order);
    link->call = NULL;
}

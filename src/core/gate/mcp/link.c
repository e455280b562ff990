#include "core/gate/mcp/link.h"

#include "core/base/utf8.h"
#include "core/gate/commands/inspection.h"
#include "core/gate/mcp/program.h"
#include "core/gate/mcp/remote.h"
#include "core/proto/fields.h"

#include <stdlib.h>

/* A program that exits when it is asked for its revision is started a second time. */
enum { MAX_LAUNCHES = 2, MAX_HELD = 16, QUOTED_BYTES = 80, QUOTED_LOG_BYTES = 400 };
/* The worker keeps the time limit of each request. One that is silent for GRACE_S longer is frozen. */
enum { START_S = 60, GRACE_S = 2 };
#define MAX_LIST MIB(5)

typedef void link_step(struct mcp_member *member, struct message *message);

/* What must wait until a stdio server's sandbox has passed an inspection: all that comes from the server, and a call.
 */
struct mcp_held {
    link_step *step; /* NULL if it belongs to a call that was cancelled */
    struct message message;
};

void mcp_link_close(struct mcp_member *member)
{
    struct mcp_link *link = member->link;
    if (!link)
        return;
    mcp_remote_close(member);
    mcp_program_close(&link->program);
    worker_stop(&link->worker);
    inspection_cancel(&link->inspection);
    watch_cancel(&link->release);
    watch_cancel(&link->backstop);
    while (link->held_count)
        message_free(&link->held[--link->held_count].message);
    free(link->held);
    free(link);
    member->link = NULL;
}

static void link_fail(struct mcp_member *member, const struct error *failure)
{
    const struct action *call = member->link->call;
    mcp_answered *answered = member->link->answered;
    mcp_mask_error(&member->failure, member->run, failure);
    member->state = MCP_FAILED;
    member->awaits_mode = json_true(member->declared, "writes") && run_mode(member->run) == MODE_PLAN;
    mcp_link_close(member);
    mcp_member_announce(member);
    if (call)
        answered(call->owner, VIEW(""), &member->failure);
}

static void link_on_frozen(void *context, int detail)
{
    (void)detail;
    struct mcp_link *link = context;
    link->backstop = NULL;
    worker_give_up(link->worker, &(struct error){ERROR_TIMEOUT, "the MCP process did not answer in time"});
}

/* Starts the backstop anew, if the gate is waiting for the worker. */
static void link_expect(struct mcp_member *member)
{
    struct mcp_link *link = member->link;
    int64_t limit_s = member->state == MCP_STARTING ? START_S : json_integer(member->declared, "timeout_s", 0);
    watch_cancel(&link->backstop);
    if (!link->held_count && (link->call || member->state == MCP_STARTING))
        link->backstop = loop_timer(run_loop(member->run), (limit_s + GRACE_S) * 1000, link_on_frozen, link);
}

/* A step may close the link. */
static void link_on_inspected(void *context, bool passed)
{
    struct mcp_member *member = context;
    member->link->inspection = NULL;
    if (!passed)
        link_fail(member, &(struct error){ERROR_FAILED, "it could not be inspected"});
    for (size_t i = 0; member->link && i < member->link->held_count; i++) {
        struct mcp_held *held = &member->link->held[i];
        AUTO_MESSAGE struct message message = held->message;
        held->message = (struct message){0};
        if (held->step)
            held->step(member, &message);
    }
    if (!member->link)
        return;
    member->link->held_count = 0;
    link_expect(member);
}

static void link_on_release(void *context, int detail)
{
    (void)detail;
    struct mcp_member *member = context;
    member->link->release = NULL;
    link_on_inspected(member, true);
}

/* Takes the message's parts. An inspection covers only what was held before it began, so it begins anew. */
static void link_hold(struct mcp_member *member, link_step *step, struct message *message)
{
    struct mcp_link *link = member->link;
    *ARRAY_PUSH(link->held, link->held_count) = (struct mcp_held){step, *message};
    *message = (struct message){0};
    inspection_cancel(&link->inspection);
    watch_cancel(&link->release);
    watch_cancel(&link->backstop);
    if (mcp_program_action(link->program))
        link->inspection = inspection_start(member->run, mcp_program_action(link->program), link_on_inspected, member);
    else
        link->release = loop_timer(run_loop(member->run), 0, link_on_release, member);
}

/* The body is the end of the server's log, or what it sent in place of a message. It is masked before it is cut. */
static void link_take_failure(struct mcp_member *member, struct message *reply)
{
    AUTO_BUF struct buf masked = {0};
    secrets_mask(&masked, run_secrets(member->run), buf_view(&reply->body));
    struct view quote = view_trim(buf_view(&masked));
    if (json_true(reply->json, "log"))
        quote = view_from(quote, utf8_floor(quote, quote.len - size_min(quote.len, QUOTED_LOG_BYTES)));
    else
        quote = view_slice(quote, 0, utf8_floor(quote, size_min(quote.len, QUOTED_BYTES)));
    struct error err;
    message_get_error(reply->json, &err);
    error_format(&err, err.kind, "%s%.*s", err.message, VIEW_ARGS(quote));
    link_fail(member, &err);
}

static void link_take_launch(struct mcp_member *member, struct view fields)
{
    struct view secrets = {0};
    field_next(&fields, &secrets);
    secrets_add_fields(run_secrets(member->run), secrets);
    buf_append(&member->launch, fields);
    member->details = buf_view(&member->launch);
    field_next(&member->details, &member->target);
    if (json_string(member->declared, "url") && url_parse(&member->url, member->target, NULL))
        grants_add_for(&member->hosts, &(struct effect){.kind = EFFECT_HTTP, .url = &member->url});
    const cJSON *host;
    cJSON_ArrayForEach(host, json_array(member->declared, "hosts"))
        grants_add(&member->hosts, GRANT_HOST, view_of(host->valuestring));
}

/* The reply has a body only if the server may start. If the store has failed, nothing is offered. */
static void link_on_assessed(void *context, struct message *reply, const struct error *failure)
{
    struct mcp_member *member = context;
    member->asking--;
    json_free_variable(&member->standing);
    member->standing = json_copy(reply->json);
    if (failure)
        events_error(run_events(member->run), 0, failure);
    const cJSON *warning;
    cJSON_ArrayForEach(warning, json_array(reply->json, "warnings"))
        mcp_member_warn(member, json_text(warning, "text"), warning);
    if (!member->link && !failure && reply->body.len && !run_stop_reason(member->run)) {
        if (member->state == MCP_IDLE)
            link_take_launch(member, buf_view(&reply->body));
        member->restarts = 0;
        mcp_link_open(member);
    } else if (member->state == MCP_IDLE) {
        message_get_error(json_get(reply->json, "obstacle"), &member->failure);
    }
    buf_wipe(&reply->body);
    mcp_member_announce(member);
}

void mcp_link_assess(struct mcp_member *member, bool to_start)
{
    cJSON *query = message_new("mcp_assess");
    json_set_bool(query, "to_start", to_start);
    json_set_bool(query, "in_review", run_parts(member->run)->mcp->review.member == member);
    member->awaits_mode = false;
    member->asking++;
    mcp_ask(member->run, member, query, link_on_assessed, member);
}

/* Some servers are listed again after every call. A list that has not changed needs no new assessment. */
static void link_take_list(struct mcp_member *member, struct message *report)
{
    member->state = MCP_STARTING;
    if (message_is(report, "listed")) {
        AUTO_BUF struct buf earlier = member->listing;
        member->listing = (struct buf){0};
        secrets_mask_json(&member->listing, run_secrets(member->run), buf_view(&report->body));
        member->link->listings++;
        member->state = MCP_READY;
        if (!view_equal(buf_view(&earlier), buf_view(&member->listing)) || !json_true(member->standing, "ok"))
            mcp_link_assess(member, false);
    }
    mcp_member_announce(member);
}

static void link_take_answer(struct mcp_member *member, struct message *reply)
{
    struct mcp_link *link = member->link;
    struct view result = buf_view(&reply->body);
    struct error err = {ERROR_INVALID, "its result is not a JSON object"};
    void *owner = link->call->owner;
    link->call = NULL;
    if (json_true(reply->json, "unsent"))
        link->answered(owner, VIEW(""), NULL);
    else if ((json_true(reply->json, "ok") || message_get_error(reply->json, &err)) && view_starts(result, "{") &&
             json_validate(result, &err))
        link->answered(owner, result, NULL);
    else
        link->answered(owner, VIEW(""), &err);
}

static void link_on_answer(void *context, struct message *reply, const struct error *failure)
{
    struct mcp_member *member = context;
    member->link->call_order = NULL;
    message_reply(reply->json, failure);
    link_hold(member, link_take_answer, reply);
}

static void link_send_call(struct mcp_member *member, struct message *order)
{
    static const struct order_handlers handlers = {.done = link_on_answer};
    struct mcp_link *link = member->link;
    struct view arguments = view_of(permit_effect(link->call->permit, EFFECT_MCP)->text);
    link->call_order =
        worker_order(link->worker, link->call->permit, json_copy(order->json), arguments, &handlers, member);
}

static void link_on_disconnected(void *context, struct message *reply, const struct error *failure)
{
    struct mcp_member *member = context;
    member->link->connection = NULL;
    mcp_remote_close(member);
    message_reply(reply->json, failure);
    link_hold(member, link_take_failure, reply);
}

static bool link_on_report(void *context, struct message *report)
{
    struct mcp_member *member = context;
    struct mcp_link *link = member->link;
    bool listed = message_is(report, "listed");
    if (listed || message_is(report, "listing")) {
        if (link->held_count + member->asking >= MAX_HELD || report->body.len > MAX_LIST ||
            (listed && !json_validate(buf_view(&report->body), NULL)))
            return false;
        link_hold(member, link_take_list, report);
    } else if (message_is(report, "asking")) {
        link_expect(member);
    } else if (json_string(member->declared, "url")) {
        return mcp_remote_serve(member, report);
    } else if (message_is(report, "launch") && ++link->launches <= MAX_LAUNCHES) {
        mcp_program_close(&link->program);
        mcp_program_start(member, link_fail);
    } else {
        return false;
    }
    return true;
}

void mcp_link_open(struct mcp_member *member)
{
    static const struct order_handlers handlers = {link_on_disconnected, link_on_report};
    const struct worker_setup setup = {.folder = run_helpers(member->run), .program = "holdfast-mcp", .name = "MCP"};
    struct mcp_link *link = member->link = memory_new(1, sizeof *link);
    member->state = MCP_STARTING;
    member->awaits_mode = false;
    cJSON *order = message_new("connect");
    json_set_bool(order, "remote", json_string(member->declared, "url") != NULL);
    json_set_bool(order, "has_headers", json_array(member->declared, "headers")->child != NULL);
    json_set_integer(order, "timeout_s", json_integer(member->declared, "timeout_s", 0));
    link->worker = worker_start(run_loop(member->run), &setup);
    /* It permits nothing: each launch and request that the worker asks for is an action of its own. */
    link->connection = worker_query(link->worker, order, VIEW(""), &handlers, member);
    link_expect(member);
}

void mcp_link_call(struct mcp_member *member, const struct action *call, const char *definition, mcp_answered *answered)
{
    member->link->call = call;
    member->link->answered = answered;
    struct message order = {.json = message_new("call")};
    json_set_string(order.json, "tool", permit_effect(call->permit, EFFECT_MCP)->tool);
    json_set_string(order.json, "definition", definition);
    json_set_integer(order.json, "listing", member->link->listings);
    link_hold(member, link_send_call, &order);
}

void mcp_link_cancel(struct mcp_member *member)
{
    struct mcp_link *link = member->link;
    for (size_t i = 0; i < link->held_count; i++)
        if (link->held[i].step == link_send_call || link->held[i].step == link_take_answer)
            link->held[i].step = NULL;
    order_abandon(&link->call_order);
    link->call = NULL;
    link_expect(member);
}

#include "core/gate/mcp/calls.h"

#include "core/gate/mcp/link.h"
#include "core/gate/refusals.h"
#include "core/os/clock.h"

#include <stdlib.h>

/* A headless run has no later turn in which a slow server's tools could appear. */
enum { WAIT_MS = 3000, HEADLESS_WAIT_MS = 15000 };
enum { MAX_RESTARTS = 3 };
#define MAX_ARGUMENTS KIB(512)

/* A request for the list uses only the first two members. */
struct invocation {
    struct request *request;
    struct mcp_waiter waiter;
    struct action action;
    struct mcp_member *member;
    cJSON *offer; /* as it was when the call was judged */
    char *arguments;
    bool restarted; /* so a further failure is this call's */
    bool sent;
    struct buf result;
};

static void calls_reply_with_tools(struct request *request, void *context)
{
    AUTO_FREE struct invocation *enquiry = context;
    struct run *run = request_run(request);
    mcp_waiter_remove(run, &enquiry->waiter);
    AUTO_JSON cJSON *tools = json_new_object();
    const struct mcp_member *member;
    for (size_t i = 0; (member = mcp_member_at(run, i)); i++) {
        const cJSON *offer;
        struct ruling why;
        cJSON_ArrayForEach(offer, json_get(member->standing, "offers"))
            if (policy_permits_tool(run_policy(run), offer->string, &why) &&
                judge_permits_mcp_tool(run_policy(run), member->name, json_text(offer, "name"), &why))
                json_set_raw(tools, offer->string, view_of(json_text(offer, "definition")));
    }
    AUTO_BUF struct buf text = {0};
    json_write(&text, tools);
    request_reply_as(request, NULL, NULL, buf_view(&text), CONTENT_JSON);
}

/* The wait is counted from the first request that meets it, so that later ones do not wait all over again. */
static void calls_await_tools(void *context, int detail)
{
    (void)detail;
    struct invocation *enquiry = context;
    struct run *run = request_run(enquiry->request);
    int64_t now = clock_steady_ms();
    int64_t till = now;
    struct mcp_member *member;
    for (size_t i = 0; !run_stop_reason(run) && (member = mcp_member_at(run, i)); i++) {
        if (member->awaits_mode && run_mode(run) != MODE_PLAN)
            mcp_link_assess(member, true);
        if (mcp_member_is_busy(member) && !member->awaited_till)
            member->awaited_till = now + (run_is_headless(run) ? HEADLESS_WAIT_MS : WAIT_MS);
        if (member->awaited_till > till)
            till = member->awaited_till;
    }
    if (till > now)
        mcp_waiter_wake(run, &enquiry->waiter, till - now);
    else
        calls_reply_with_tools(enquiry->request, enquiry);
}

void mcp_calls_serve_tools(struct request *request)
{
    struct invocation *enquiry = memory_new(1, sizeof *enquiry);
    *enquiry = (struct invocation){.request = request, .waiter = {.wake = calls_await_tools, .context = enquiry}};
    mcp_waiter_add(request_run(request), &enquiry->waiter);
    request_on_interrupt(request, calls_reply_with_tools, enquiry);
    calls_await_tools(enquiry, 0);
}

static void calls_fail(struct invocation *call, const struct error *failure)
{
    struct error err;
    mcp_mask_error(&err, call->action.run, failure);
    error_format_prefix(&err, "the MCP server %s", call->member->name);
    action_finish(&call->action, &err);
}

static void calls_on_answered(void *context, struct view result, const struct error *failure)
{
    struct invocation *call = context;
    call->sent = false;
    mcp_waiters_wake(call->action.run);
    if (result.len) {
        call->member->restarts = 0;
        buf_append(&call->result, result);
        action_finish(&call->action, NULL);
    } else if (failure && (failure->kind != ERROR_STALE || call->restarted)) {
        calls_fail(call, failure);
    }
    /* Otherwise the server has not run it, since its list had changed or it no longer knew the session. */
}

/* NULL unless the server now lists a tool with this label, exactly as it is pinned. */
static const cJSON *calls_find_offer(const struct mcp_member *member, const char *label)
{
    return json_get(json_get(member->standing, "offers"), label);
}

static void calls_send_if_pinned(struct invocation *call)
{
    const cJSON *offer = calls_find_offer(call->member, json_text(call->offer, "label"));
    if (!json_is(offer, "pin", json_text(call->offer, "pin"))) {
        cJSON *event = refusals_event(&call->action, "mcp", "built-in", "the tool changed since its approval");
        events_emit(run_events(call->action.run), event, VIEW(""));
        calls_fail(call, &(struct error){ERROR_STALE, "it has changed or removed this tool, so the call was not sent"});
    } else if (!call->member->link->call) {
        call->sent = true;
        mcp_link_call(call->member, &call->action, json_text(offer, "definition"), calls_on_answered);
    }
}

/* Runs again whenever a server has changed or ended a call, until this one has been sent. */
static void calls_proceed(void *context, int detail)
{
    (void)detail;
    struct invocation *call = context;
    struct mcp_member *member = call->member;
    struct error err = member->failure;
    if (call->sent || mcp_member_is_busy(member) || !action_is_still_permitted(&call->action))
        return;
    if (member->state == MCP_READY) {
        calls_send_if_pinned(call);
    } else if (call->restarted) {
        calls_fail(call, &err);
    } else if (member->restarts == MAX_RESTARTS) {
        error_format(&err, ERROR_FAILED, "it is not started again, after %d restarts in a row. Last time: %s",
                     MAX_RESTARTS, member->failure.message);
        calls_fail(call, &err);
    } else {
        call->restarted = true;
        member->restarts++;
        mcp_link_open(member);
        mcp_member_announce(member);
    }
}

static void calls_perform(struct action *action)
{
    struct invocation *call = action->owner;
    call->waiter = (struct mcp_waiter){.wake = calls_proceed, .context = call};
    mcp_waiter_add(action->run, &call->waiter);
    mcp_waiters_wake(action->run);
}

static void calls_stop(struct action *action)
{
    struct invocation *call = action->owner;
    struct error err;
    error_format(&err, ERROR_INTERRUPTED, "the call was interrupted%s",
                 call->sent ? "; the server may have done some or all of it" : " before it was sent");
    if (call->sent)
        mcp_link_cancel(call->member);
    mcp_waiters_wake(action->run);
    action_finish(action, &err);
}

static void calls_describe(struct action *action, cJSON *request)
{
    (void)action;
    json_set_string(request, "warning", "What an MCP server does cannot be undone.");
}

static void calls_finished(struct action *action, const struct error *failure)
{
    AUTO_FREE struct invocation *call = action->owner;
    mcp_waiter_remove(action->run, &call->waiter);
    request_reply_as(call->request, failure, NULL, buf_view(&call->result), CONTENT_JSON);
    buf_free(&call->result);
    json_free_variable(&call->offer);
    free(call->arguments);
}

static bool calls_check_arguments(struct view arguments, struct error *err)
{
    if (arguments.len > MAX_ARGUMENTS)
        return error_set(err, ERROR_INVALID, "the arguments are larger than %zu KiB", MAX_ARGUMENTS >> 10);
    if (!json_validate(arguments, err))
        return error_prefix(err, "the arguments are not valid JSON");
    return view_starts(arguments, "{") || error_set(err, ERROR_INVALID, "the arguments are not a JSON object");
}

void mcp_calls_serve(struct request *request)
{
    static const struct action_ops ops = {
        .perform = calls_perform, .stop = calls_stop, .describe = calls_describe, .finished = calls_finished};
    struct run *run = request_run(request);
    const char *label = agent_call(request_agent(request))->tool;
    struct mcp_member *member = mcp_member_at(run, 0);
    for (size_t i = 1; member && !calls_find_offer(member, label); i++)
        member = mcp_member_at(run, i);
    struct view arguments = view_trim(request_body(request));
    struct error err;
    if (!member) {
        error_format(&err, ERROR_NOT_FOUND, "there is no tool %s, or it is withheld until the person approves it",
                     label);
        refusals_record_mcp(run, NULL, label, "built-in", "no such tool is approved");
    }
    if (!member || !calls_check_arguments(arguments, &err)) {
        request_refuse(request, &err);
        return;
    }
    struct invocation *call = memory_new(1, sizeof *call);
    *call = (struct invocation){.action = {.ops = &ops, .owner = call, .origin = request_origin(request)},
                                .request = request,
                                .member = member,
                                .offer = json_copy(calls_find_offer(member, label)),
                                .arguments = view_copy(arguments)};
    action_add(&call->action, (struct effect){.kind = EFFECT_MCP,
                                              .text = call->arguments,
                                              .server = member->name,
                                              .tool = json_text(call->offer, "name"),
                                              .pin = json_text(call->offer, "pin"),
                                              .tool_allowed = json_true(call->offer, "allowed"),
                                              .server_writes = json_true(member->declared, "writes")});
    action_submit(run_actions(run), &call->action);
}

#include "core/gate/mcp/calls.h"

#include "core/gate/mcp/member.h"
#include "core/gate/mcp/roster.h"
#include "core/gate/refusals.h"

#include <stdlib.h>

#define MAX_ARGUMENTS KIB(512)

struct invocation {
    struct action action;
    struct request *request;
    struct mcp_member *member;
    struct mcp_waiter waiter;
    char *name;
    char *arguments;
    struct digest pin;
    bool restarted; /* so a further failure is this call's */
    bool sent;
    struct buf result;
};

static void calls_fail(struct invocation *call, const struct error *failure)
{
    AUTO_BUF struct buf masked = {0};
    secrets_mask(&masked, run_secrets(call->action.run), view_of(failure->message));
    struct error err;
    error_format(&err, failure->kind, "the MCP server %s: %s", call->member->declared->name, buf_string(&masked));
    action_finish(&call->action, &err);
}

static void calls_on_answered(void *context, struct view result, const struct error *failure)
{
    struct invocation *call = context;
    call->sent = false;
    mcp_roster_wake(call->action.run);
    if (result.len) {
        call->member->restarts = 0;
        buf_append(&call->result, result);
        action_finish(&call->action, NULL);
    } else if (failure && (failure->kind != ERROR_STALE || call->restarted)) {
        calls_fail(call, failure);
    }
    /* Otherwise the server has not run it, since its list had changed or it no longer knew the session. */
}

static bool calls_send_if_pinned(struct invocation *call, struct error *err)
{
    const struct mcp_member *member = call->member;
    for (size_t i = 0; i < member->status.count; i++) {
        const struct mcp_tool *tool = &member->status.tools[i];
        struct digest now = digest_of(view_of(tool->text));
        if (digest_equal(&now, &call->pin) && strings_contain(&member->pin.definitions, tool->text)) {
            call->sent = mcp_link_call(member->link, &call->action, tool->definition, calls_on_answered);
            return true;
        }
    }
    cJSON *event = refusals_event(&call->action, "mcp", "built-in", "the tool changed since its approval");
    events_emit(run_events(member->run), event, VIEW(""));
    return error_set(err, ERROR_STALE, "it has changed or removed this tool, so the call was not sent");
}

/* Runs again whenever a server has changed or ended a call, until this one has been sent. */
static void calls_proceed(void *context, int detail)
{
    (void)detail;
    struct invocation *call = context;
    const struct mcp_status *status = &call->member->status;
    struct error err;
    if (call->sent || status->state == MCP_STARTING || !action_is_still_permitted(&call->action))
        return;
    if (status->state == MCP_READY) {
        if (!calls_send_if_pinned(call, &err))
            calls_fail(call, &err);
    } else if (call->restarted) {
        calls_fail(call, &status->failure);
    } else {
        call->restarted = true;
        if (!mcp_roster_restart(call->member, &err))
            calls_fail(call, &err);
    }
}

static void calls_perform(struct action *action)
{
    struct invocation *call = action->owner;
    call->waiter = (struct mcp_waiter){.wake = calls_proceed, .context = call};
    mcp_roster_wait(action->run, &call->waiter);
    mcp_roster_wake(action->run);
}

static void calls_stop(struct action *action)
{
    struct invocation *call = action->owner;
    struct error err;
    error_format(&err, ERROR_INTERRUPTED, "the call was interrupted%s",
                 call->sent ? "; the server may have done some or all of it" : " before it was sent");
    if (call->sent)
        mcp_link_cancel(call->member->link);
    mcp_roster_wake(action->run);
    action_finish(action, &err);
}

static void calls_describe(struct action *action, cJSON *request)
{
    (void)action;
    json_set_string(request, "warning", "What an MCP server does cannot be undone.");
}

static void calls_finished(struct action *action, const struct error *failure)
{
    struct invocation *call = action->owner;
    mcp_roster_forget(action->run, &call->waiter);
    request_reply_as(call->request, failure, NULL, buf_view(&call->result), CONTENT_JSON);
    buf_free(&call->result);
    free(call->name);
    free(call->arguments);
    free(call);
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
    struct run *run = request_run(request);
    static const struct action_ops ops = {
        .perform = calls_perform, .stop = calls_stop, .describe = calls_describe, .finished = calls_finished};
    const char *label = agent_call(request_agent(request))->tool;
    struct mcp_member *member = NULL;
    const struct mcp_tool *offer = mcp_roster_find(&member, run, label);
    struct view arguments = view_trim(request_body(request));
    struct error err;
    if (!offer) {
        error_format(&err, ERROR_NOT_FOUND, "there is no tool %s, or it is withheld until the person approves it",
                     label);
        refusals_record_mcp(run, NULL, label, "built-in", "no such tool is approved");
    }
    if (!offer || !calls_check_arguments(arguments, &err)) {
        request_refuse(request, &err);
        return;
    }
    struct invocation *call = memory_new(1, sizeof *call);
    *call = (struct invocation){.action = {.ops = &ops, .owner = call, .origin = request_origin(request)},
                                .request = request,
                                .member = member,
                                .name = string_copy(offer->name),
                                .arguments = view_copy(arguments),
                                .pin = digest_of(view_of(offer->text))};
    action_add(&call->action, (struct effect){.kind = EFFECT_MCP,
                                              .text = call->arguments,
                                              .server = member->server.name,
                                              .tool = call->name,
                                              .pin = call->pin.hex,
                                              .tool_allowed = strings_contain(&member->declared->allow, call->name),
                                              .server_writes = member->declared->writes});
    action_submit(run_actions(run), &call->action);
}

/* A call of an MCP tool, as an action. The gate builds the message from the pinned name and the approved arguments. */
#include "core/gate/mcp/definition.h"
#include "core/gate/mcp/roster_state.h"
#include "core/gate/refusals.h"
#include "core/gate/state.h"

#include <stdlib.h>

#define MAX_ARGUMENTS KIB(512)

struct invocation {
    struct action action;
    struct request *request;
    struct mcp_member *member;
    char *name;
    char *definition;
    char *arguments;
    struct digest pin;
    bool restarted; /* so a further failure is this call's */
    bool sent;
    struct buf result;
};

static struct digest pin_of(const char *definition)
{
    AUTO_BUF struct buf canonical = {0};
    mcp_definition_write(&canonical, view_of(definition));
    return digest_of(buf_view(&canonical));
}

static void fail(struct invocation *call, const struct error *failure)
{
    AUTO_BUF struct buf masked = {0};
    secrets_mask(&masked, run_secrets(call->action.run), view_of(failure->message));
    struct error err;
    error_format(&err, failure->kind, "the MCP server %s: %s", call->member->server.name, buf_string(&masked));
    action_finish(&call->action, &err);
}

static void proceed(void *context);

static void on_answered(void *context, struct view result, const struct error *failure)
{
    struct invocation *call = context;
    call->sent = false;
    /* A server that no longer knows the session has not run the call. */
    if (failure && failure->kind == ERROR_STALE && !call->restarted) {
        proceed(call);
    } else if (failure) {
        fail(call, failure);
    } else {
        call->member->restarts = 0;
        buf_append(&call->result, result);
        action_finish(&call->action, NULL);
    }
}

static bool send_if_pinned(struct invocation *call, struct error *err)
{
    struct mcp_member *member = call->member;
    const struct strings *listed = &mcp_connection_status(member->connection)->definitions;
    for (size_t i = 0; i < listed->count && !call->sent; i++) {
        struct digest now = pin_of(listed->items[i]);
        call->sent = digest_equal(&now, &call->pin) && mcp_pin_covers(&member->pin, view_of(listed->items[i]));
    }
    if (!call->sent) {
        cJSON *event = refusals_event(&call->action, "mcp", "built-in", "the tool changed since its approval");
        events_emit(run_events(member->run), event, VIEW(""));
        return error_set(err, ERROR_STALE, "it has changed or removed this tool, so the call was not sent");
    }
    mcp_connection_call(member->connection, view_of(call->definition), view_of(call->arguments), call->action.number,
                        on_answered, call);
    return true;
}

/* Runs again at each change of a server's state, until the call has been sent. */
static void proceed(void *context)
{
    struct invocation *call = context;
    const struct mcp_status *status = mcp_connection_status(call->member->connection);
    struct error err;
    if (call->sent || status->state == MCP_STARTING)
        return;
    if (status->state == MCP_READY) {
        if (!send_if_pinned(call, &err))
            fail(call, &err);
    } else if (call->restarted) {
        fail(call, &status->failure);
    } else {
        call->restarted = true;
        if (!mcp_roster_restart(call->member, &err))
            fail(call, &err);
    }
}

static void perform(struct action *action)
{
    run_parts(action->run)->mcp->observer = proceed;
    run_parts(action->run)->mcp->observer_context = action->owner;
    proceed(action->owner);
}

static void stop(struct action *action)
{
    struct invocation *call = action->owner;
    struct error err;
    error_format(&err, ERROR_INTERRUPTED, "the call was interrupted%s",
                 call->sent ? "; the server may have done some or all of it" : " before it was sent");
    if (call->sent)
        mcp_connection_cancel(call->member->connection);
    action_finish(action, &err);
}

static void describe(struct action *action, cJSON *request)
{
    (void)action;
    json_set_string(request, "warning", "What an MCP server does cannot be undone.");
}

static void finished(struct action *action, const struct error *failure)
{
    struct invocation *call = action->owner;
    run_parts(action->run)->mcp->call = NULL;
    run_parts(action->run)->mcp->observer = NULL;
    request_reply_as(call->request, failure, NULL, buf_view(&call->result), CONTENT_JSON);
    buf_free(&call->result);
    free(call->name);
    free(call->definition);
    free(call->arguments);
    free(call);
}

static bool check_arguments(struct view arguments, struct error *err)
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
    static const struct action_ops ops = {.perform = perform, .stop = stop, .describe = describe, .finished = finished};
    struct mcp_member *member = NULL;
    const struct mcp_offer *offer = mcp_roster_find(&member, run, agent_call(request_agent(request))->tool);
    struct view arguments = view_trim(request_body(request));
    struct error err;
    if (!offer) {
        error_format(&err, ERROR_NOT_FOUND, "there is no tool %s, or it is withheld until the person approves it",
                     agent_call(request_agent(request))->tool);
        refusals_record_mcp(run, NULL, agent_call(request_agent(request))->tool, "built-in",
                            "no such tool is approved");
    }
    if (!offer || !check_arguments(arguments, &err)) {
        request_refuse(request, &err);
        return;
    }
    struct invocation *call = memory_new(1, sizeof *call);
    *call = (struct invocation){.action = {.ops = &ops, .owner = call, .origin = request_origin(request)},
                                .request = request,
                                .member = member,
                                .name = string_copy(offer->name),
                                .definition = string_copy(offer->definition),
                                .arguments = view_copy(arguments),
                                .pin = pin_of(offer->definition)};
    action_add(&call->action, (struct effect){.kind = EFFECT_MCP,
                                              .text = call->arguments,
                                              .server = member->server.name,
                                              .tool = call->name,
                                              .pin = call->pin.hex,
                                              .tool_allowed = strings_contain(&member->declared->allow, call->name),
                                              .server_writes = member->declared->writes});
    run_parts(run)->mcp->call = &call->action;
    action_submit(run_actions(run), &call->action);
}

/* A call of an MCP tool, as an action. The gate builds the message from the pinned name and the approved arguments. */
#include "core/gate/events.h"
#include "core/gate/mcp/definition.h"
#include "core/gate/mcp/roster_state.h"
#include "core/gate/refusals.h"
#include "core/gate/requests.h"

#include <stdlib.h>

#define MAX_ARGUMENTS KIB(512)

struct invocation {
    struct action action;
    struct mcp_member *member;
    char *name;
    char *definition;
    char *arguments;
    struct digest pin;
    bool restarted; /* so a further failure is this call's */
    bool sent;
    struct buf result;
};

bool mcp_calls_permitted(const struct gate *gate, const char *server, const char *tool, struct ruling *why)
{
    AUTO_FREE char *unmapped = string_format(MCP_TOOL_PREFIX "%s__%s", server, tool);
    return policy_permits_mcp(gate->policy, server, why) && policy_permits_tool(gate->policy, unmapped, why);
}

static struct digest pin_of(const char *definition)
{
    AUTO_BUF struct buf canonical = {0};
    mcp_definition_write(&canonical, view_of(definition));
    return digest_of(buf_view(&canonical));
}

static void fail(struct invocation *call, const struct error *failure)
{
    AUTO_BUF struct buf masked = {0};
    secrets_mask(&masked, &call->action.gate->secrets, view_of(failure->message));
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
        secrets_mask_json(&call->result, &call->action.gate->secrets, result);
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
        events_emit(member->gate, event, VIEW(""));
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
    action->gate->mcp->observer = proceed;
    action->gate->mcp->observer_context = action->owner;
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
    action->gate->mcp->call = NULL;
    action->gate->mcp->observer = NULL;
    requests_reply(action->gate, failure, NULL, buf_view(&call->result));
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

void mcp_calls_serve(struct gate *gate, struct message *request)
{
    static const struct action_ops ops = {.perform = perform, .stop = stop, .describe = describe, .finished = finished};
    struct mcp_member *member = NULL;
    const struct mcp_offer *offer = mcp_roster_find(&member, gate, gate->call.tool);
    struct view arguments = view_trim(buf_view(&request->body));
    struct error err;
    if (!offer) {
        error_format(&err, ERROR_NOT_FOUND, "there is no tool %s, or it is withheld until the person approves it",
                     gate->call.tool);
        refusals_record_mcp(gate, NULL, gate->call.tool, "built-in", "no such tool is approved");
    }
    if (!offer || !check_arguments(arguments, &err)) {
        requests_refuse(gate, &err);
        return;
    }
    struct invocation *call = memory_new(1, sizeof *call);
    *call = (struct invocation){.action = {.ops = &ops, .owner = call},
                                .member = member,
                                .name = string_copy(offer->name),
                                .definition = string_copy(offer->definition),
                                .arguments = view_copy(arguments),
                                .pin = pin_of(offer->definition)};
    action_add(&call->action, (struct effect){.kind = EFFECT_MCP,
                                              .text = call->arguments,
                                              .server = member->server.name,
                                              .tool = call->name,
                                              .pin = call->pin.hex});
    gate->mcp->call = &call->action;
    action_submit(gate, &call->action);
}

struct judgement mcp_calls_judge(const struct gate *gate, const struct effect *effect)
{
    struct judgement result = {0};
    const struct mcp_server *server = mcp_servers_find(&gate->mcp_servers, effect->server);
    if (!server || !mcp_calls_permitted(gate, effect->server, effect->tool, &result.why))
        return result;
    if (gate->mode == MODE_PLAN && server->writes) {
        ruling_set(&result.why, "built-in", "mode: plan");
    } else if (strings_contain(&server->allow, effect->tool) || grants_cover(&gate->grants, effect)) {
        result.verdict = VERDICT_ALLOW;
        ruling_set(&result.why, "person", "grant");
    } else {
        result = (struct judgement){.verdict = VERDICT_ASK, .grantable = true};
        ruling_set(&result.why, "built-in", "MCP call");
    }
    return result;
}

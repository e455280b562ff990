#include "core/gate/requests.h"

#include "core/base/utf8.h"
#include "core/gate/changes/edits.h"
#include "core/gate/commands/commands.h"
#include "core/gate/commands/jobs.h"
#include "core/gate/context/dialogue.h"
#include "core/gate/files/reads.h"
#include "core/gate/mcp/calls.h"
#include "core/gate/model/model.h"
#include "core/gate/network/web.h"
#include "core/gate/person/conversation.h"
#include "core/gate/tool_rights.h"
#include "core/gate/turns.h"

#include <string.h>

/* Of a call's arguments or result, in its event. */
#define MAX_SHOWN MIB(1)

static struct view requests_shorten(struct view text, size_t cap)
{
    return text.len > cap ? view_slice(text, 0, utf8_floor(text, cap)) : text;
}

static bool requests_refuse_if_stopped(struct request *request)
{
    if (!agent_turn(request_agent(request))->stopped)
        return false;
    struct error err;
    error_format(&err, ERROR_INTERRUPTED, "the turn was interrupted, so this was not done");
    request_refuse(request, &err);
    return true;
}

static bool requests_admit_call(struct agent *agent, struct view arguments, struct error *err)
{
    struct run *run = agent_run(agent);
    const struct origin origin = agent_origin(agent);
    cJSON *event = event_new(EVENT_TOOL_CALL);
    origin_describe(event, &origin);
    json_set_view(event, "arguments", requests_shorten(arguments, MAX_SHOWN));
    if (!events_record(run_events(run), event, err))
        return false;
    if (!budget_admit_call(run_budget(run), err)) {
        agent_stop_at_limit(agent, err);
        return false;
    }
    struct ruling why;
    if (policy_permits_tool(run_policy(run), origin.tool, &why))
        return true;
    error_format(err, ERROR_DENIED, "the tool %s is denied by the %s policy (%s)", origin.tool, why.layer, why.rule);
    event = events_violation(run_events(run), "tool", &why, err->message);
    origin_describe(event, &origin);
    events_emit(run_events(run), event, VIEW(""));
    return false;
}

static void requests_begin_call(struct request *request)
{
    struct agent *agent = request_agent(request);
    struct call *call = agent_call(agent);
    struct view tool = requests_shorten(view_of(json_text(request_json(request), "tool")), ORIGIN_MAX_TOOL);
    *call = (struct call){.number = budget_count_call(run_budget(agent_run(agent)))};
    memcpy(call->tool, tool.data, tool.len);
    struct error refusal;
    if (!requests_admit_call(agent, request_body(request), &refusal)) {
        request_refuse(request, &refusal);
        return;
    }
    call->rights = tool_rights_of(call->tool);
    if (!requests_refuse_if_stopped(request))
        request_reply(request, NULL, NULL, VIEW(""));
}

/* All that an agent may ask for. There is no `answer`: its channel cannot approve. */
static const struct request_kind {
    const char *type;
    void (*serve)(struct request *request);
    enum right right;  /* that the tool call under way must have; 0 if it needs none */
    bool once_stopped; /* it is served even in a turn that has been stopped */
} request_kinds[] = {
    {"tool_begin", requests_begin_call, 0, true},
    {"queued", turns_serve_queued, 0, true},
    {"model", model_serve, 0, false},
    {"mcp_tools", mcp_calls_serve_tools, 0, false},
    {"instructions", reads_serve, 0, false},
    {"mention", reads_serve, 0, false},
    {"skills", reads_serve, 0, false},
    {"skill_offer", reads_serve, 0, false},
    {"read", reads_serve, MAY_READ, false},
    {"list", reads_serve, MAY_LIST, false},
    {"search", reads_serve, MAY_SEARCH, false},
    {"change", edits_serve, MAY_CHANGE, false},
    {"execute", commands_serve_agent, MAY_EXECUTE, false},
    {"job", jobs_serve, MAY_MANAGE_JOBS, false},
    {"mcp_call", mcp_calls_serve, MAY_CALL_MCP, false},
    {"git_status", reads_serve, MAY_GIT_STATUS, false},
    {"git_diff", reads_serve, MAY_GIT_DIFF, false},
    {"git_log", reads_serve, MAY_GIT_LOG, false},
    {"plan", dialogue_serve, MAY_PLAN, false},
    {"question", dialogue_serve, MAY_ASK, false},
    {"skill", reads_serve, MAY_READ_SKILL, false},
    {"fetch", web_serve_fetch, MAY_FETCH, false},
};

static bool requests_on_request(struct agent *agent, const struct request_kind *kind, struct message *message,
                                struct error *err)
{
    const struct call *call = agent_call(agent);
    if (kind->serve == requests_begin_call && call->number)
        return error_set(err, ERROR_FAILED, "a call began within another");
    struct request *request = request_begin(agent, message);
    if (!request)
        return error_set(err, ERROR_FAILED, "a request came out of turn");
    if (!kind->once_stopped && requests_refuse_if_stopped(request))
        return true;
    if (!kind->right || (call->rights & kind->right))
        kind->serve(request);
    else
        return error_set(err, ERROR_FAILED, "\"%s\" does not belong to the call under way", kind->type);
    return true;
}

static bool requests_end_call(struct agent *agent, const struct message *message, struct error *err)
{
    struct call *call = agent_call(agent);
    if (!call->number || agent_request(agent))
        return error_set(err, ERROR_FAILED, "a call ended out of turn");
    cJSON *event = event_new(EVENT_TOOL_RESULT);
    json_set_integer(event, "agent", agent_number(agent));
    json_set_integer(event, "call", call->number);
    json_set_bool(event, "ok", json_true(message->json, "ok"));
    json_set_view(event, "text", requests_shorten(buf_view(&message->body), MAX_SHOWN));
    events_emit(run_events(agent_run(agent)), event, VIEW(""));
    *call = (struct call){0};
    return true;
}

static bool requests_end_turn(struct agent *agent, const struct message *message, struct error *err)
{
    if (!agent_turn(agent)->running || agent_request(agent) || agent_call(agent)->number)
        return error_set(err, ERROR_FAILED, "the turn ended with work under way");
    turns_finish(agent, message->json);
    return true;
}

static void requests_pass_on_event(struct agent *agent, enum event_kind kind, struct message *message)
{
    struct run *run = agent_run(agent);
    const struct endpoint *endpoint = run_endpoint(run);
    cJSON *event = message->json;
    message->json = NULL;
    cJSON_DeleteItemFromObjectCaseSensitive(event, "audit_head");
    json_set_integer(event, "agent", agent_number(agent));
    if (kind == EVENT_USAGE)
        budget_count_usage(run_budget(run), agent_number(agent), &endpoint->price, event);
    if (kind == EVENT_USAGE && endpoint->context_window > 0)
        json_set_integer(event, "context_window", endpoint->context_window);
    events_emit(run_events(run), event, buf_view(&message->body));
}

static bool requests_on_message(struct agent *agent, struct message *message, struct error *err)
{
    for (size_t i = 0; i < COUNT_OF(request_kinds); i++)
        if (message_is(message, request_kinds[i].type))
            return requests_on_request(agent, &request_kinds[i], message, err);
    if (message_is(message, "tool_end"))
        return requests_end_call(agent, message, err);
    if (message_is(message, "turn_done"))
        return requests_end_turn(agent, message, err);
    const struct event_descriptor *event = event_of(message->json);
    if (!event || !(event->traits & EVENT_BY_AGENT))
        return false;
    requests_pass_on_event(agent, event->kind, message);
    return true;
}

const struct agent_handlers requests_channel = {
    .serve = requests_on_message, .ready = turns_advance, .drained = conversations_continue};

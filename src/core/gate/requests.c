#include "core/gate/requests.h"

#include "core/base/utf8.h"
#include "core/gate/commands/commands.h"
#include "core/gate/commands/jobs.h"
#include "core/gate/context/dialogue.h"
#include "core/gate/context/skills.h"
#include "core/gate/events.h"
#include "core/gate/files/edits.h"
#include "core/gate/files/git_reads.h"
#include "core/gate/files/reads.h"
#include "core/gate/mcp/calls.h"
#include "core/gate/mcp/definition.h"
#include "core/gate/mcp/roster.h"
#include "core/gate/model/model.h"
#include "core/gate/model/spending.h"
#include "core/gate/network/web.h"
#include "core/gate/turns.h"

#include <stdlib.h>

enum { MAX_TOOL_NAME = 128 };
/* Of a call's arguments or result, in its event. */
#define MAX_SHOWN MIB(1)

enum right {
    MAY_READ = 1 << 0,
    MAY_LIST = 1 << 1,
    MAY_SEARCH = 1 << 2,
    MAY_CHANGE = 1 << 3,
    MAY_EXECUTE = 1 << 4,
    MAY_CALL_MCP = 1 << 5,
    MAY_FETCH = 1 << 6,
    MAY_MANAGE_JOBS = 1 << 7,
    MAY_GIT_STATUS = 1 << 8,
    MAY_GIT_DIFF = 1 << 9,
    MAY_GIT_LOG = 1 << 10,
    MAY_PLAN = 1 << 11,
    MAY_ASK = 1 << 12,
    MAY_READ_SKILL = 1 << 13,
};

/* So `tools.deny` holds even against a subverted agent: no other tool's name gets it the same requests. */
static const struct tool_rights {
    const char *tool;
    unsigned rights;
} tool_rights[] = {
    {"read_file", MAY_READ},
    {"list_files", MAY_LIST},
    {"search_text", MAY_SEARCH},
    {"write_file", MAY_READ | MAY_CHANGE},
    {"edit_file", MAY_READ | MAY_CHANGE},
    {"delete_file", MAY_CHANGE},
    {"shell", MAY_EXECUTE},
    {"job", MAY_MANAGE_JOBS},
    {"git_status", MAY_GIT_STATUS},
    {"git_diff", MAY_GIT_DIFF},
    {"git_log", MAY_GIT_LOG},
    {"apply_patch", MAY_READ | MAY_CHANGE},
    {"update_plan", MAY_PLAN},
    {"ask_user", MAY_ASK},
    {"read_skill", MAY_READ_SKILL},
    {"web_fetch", MAY_FETCH},
};

static const struct tool_rights mcp_rights = {MCP_TOOL_PREFIX, MAY_CALL_MCP};

static const struct service {
    const char *type;
    enum right right;
    void (*serve)(struct gate *gate, struct message *request);
} services[] = {
    {"read", MAY_READ, reads_serve_read},           {"list", MAY_LIST, reads_serve_list},
    {"search", MAY_SEARCH, reads_serve_search},     {"change", MAY_CHANGE, edits_serve},
    {"execute", MAY_EXECUTE, commands_serve_agent}, {"mcp_call", MAY_CALL_MCP, mcp_calls_serve},
    {"job", MAY_MANAGE_JOBS, jobs_serve},           {"git_status", MAY_GIT_STATUS, git_serve_status},
    {"git_diff", MAY_GIT_DIFF, git_serve_diff},     {"git_log", MAY_GIT_LOG, git_serve_log},
    {"plan", MAY_PLAN, dialogue_serve_plan},        {"question", MAY_ASK, dialogue_serve_question},
    {"skill", MAY_READ_SKILL, skills_serve},        {"fetch", MAY_FETCH, web_serve_fetch},
};

void requests_reply(struct gate *gate, const struct error *failure, cJSON *fields, struct view body)
{
    AUTO_JSON cJSON *reply = fields ? fields : json_new_object();
    json_set_string(reply, "type", "reply");
    json_set_bool(reply, "ok", !failure);
    if (failure)
        message_set_error(reply, failure);
    if (gate->call.number && gate->call.begun)
        jobs_add_news(gate, reply);
    if (gate->call.number)
        instructions_add_news(gate, reply, NULL);
    json_set_string(reply, "mode", mode_names[gate->mode]);
    if (gate->turn.queue.count > 0)
        json_set_bool(reply, "queued", true);
    gate->call.begun = gate->call.number != 0;
    gate->agent_waiting = false;
    peer_send(&gate->agent, reply, failure ? VIEW("") : body);
}

void requests_refuse(struct gate *gate, const struct error *failure)
{
    requests_reply(gate, failure, NULL, VIEW(""));
}

void requests_list_denied_tools(const struct gate *gate, cJSON *list)
{
    struct ruling why;
    for (size_t i = 0; i < COUNT_OF(tool_rights); i++)
        if (!policy_permits_tool(gate->policy, tool_rights[i].tool, &why) ||
            (tool_rights[i].rights == MAY_FETCH && policy_network(gate->policy) != NETWORK_ON))
            json_set_string(list, NULL, tool_rights[i].tool);
}

static bool begin_request(struct gate *gate, struct error *err)
{
    if (gate->agent_waiting || !gate->turn.running)
        return error_set(err, ERROR_FAILED, "a request came out of turn");
    gate->agent_waiting = true;
    return true;
}

static bool refuse_if_stopped(struct gate *gate)
{
    if (!gate->turn.stopped)
        return false;
    struct error err;
    error_format(&err, ERROR_INTERRUPTED, "the turn was interrupted, so this was not done");
    requests_refuse(gate, &err);
    return true;
}

static bool on_model(struct gate *gate, struct message *message, struct error *err)
{
    if (!begin_request(gate, err))
        return false;
    if (!refuse_if_stopped(gate))
        model_serve(gate, message);
    return true;
}

static bool on_queued(struct gate *gate, struct message *message, struct error *err)
{
    (void)message;
    if (!begin_request(gate, err))
        return false;
    turns_serve_queued(gate);
    return true;
}

static bool on_mcp_tools(struct gate *gate, struct message *message, struct error *err)
{
    (void)message;
    if (!begin_request(gate, err))
        return false;
    if (!refuse_if_stopped(gate))
        mcp_roster_serve_tools(gate);
    return true;
}

static bool on_service(struct gate *gate, const struct service *service, struct message *message, struct error *err)
{
    if (!begin_request(gate, err))
        return false;
    if (refuse_if_stopped(gate))
        return true;
    if (!gate->call.number && message_is(message, "read")) {
        reads_serve_instructions(gate, message);
        return true;
    }
    if (!gate->call.rights || !(gate->call.rights->rights & service->right))
        return error_set(err, ERROR_FAILED, "\"%s\" does not belong to the call under way", service->type);
    service->serve(gate, message);
    return true;
}

static struct view shown(struct view text, size_t cap)
{
    return text.len > cap ? view_slice(text, 0, utf8_floor(text, cap)) : text;
}

static bool admit_call(struct gate *gate, struct view arguments, struct error *err)
{
    struct call *call = &gate->call;
    cJSON *event = event_new(EVENT_TOOL_CALL);
    json_set_integer(event, "call", call->number);
    json_set_string(event, "tool", call->tool);
    json_set_view(event, "arguments", shown(arguments, MAX_SHOWN));
    if (!events_record(gate, event, err))
        return false;

    if (!budget_admit_call(gate, err))
        return false;
    struct ruling why;
    if (!policy_permits_tool(gate->policy, call->tool, &why)) {
        error_format(err, ERROR_DENIED, "the tool %s is denied by the %s policy (%s)", call->tool, why.layer, why.rule);
        event = events_violation(gate, "tool", &why, err->message);
        json_set_integer(event, "call", call->number);
        json_set_string(event, "tool", call->tool);
        events_emit(gate, event, VIEW(""));
        return false;
    }
    for (size_t i = 0; i < COUNT_OF(tool_rights); i++)
        if (string_equal(call->tool, tool_rights[i].tool))
            call->rights = &tool_rights[i];
    if (string_starts(call->tool, mcp_rights.tool))
        call->rights = &mcp_rights;
    return true;
}

static bool on_tool_begin(struct gate *gate, struct message *message, struct error *err)
{
    if (gate->call.number)
        return error_set(err, ERROR_FAILED, "a call began within another");
    if (!begin_request(gate, err))
        return false;
    gate->call.number = ++gate->tally.tool_calls;
    gate->call.tool = view_copy(shown(view_of(json_text(message->json, "tool")), MAX_TOOL_NAME));
    struct error refusal;
    if (!admit_call(gate, buf_view(&message->body), &refusal))
        requests_refuse(gate, &refusal);
    else if (!refuse_if_stopped(gate))
        requests_reply(gate, NULL, NULL, VIEW(""));
    return true;
}

static bool on_tool_end(struct gate *gate, struct message *message, struct error *err)
{
    if (!gate->call.number || gate->agent_waiting)
        return error_set(err, ERROR_FAILED, "a call ended out of turn");
    cJSON *event = event_new(EVENT_TOOL_RESULT);
    json_set_integer(event, "call", gate->call.number);
    json_set_bool(event, "ok", json_true(message->json, "ok"));
    json_set_view(event, "text", shown(buf_view(&message->body), MAX_SHOWN));
    events_emit(gate, event, VIEW(""));
    free(gate->call.tool);
    gate->call = (struct call){0};
    return true;
}

static bool shortens_history(struct view entry)
{
    struct view role = json_validate(entry, NULL) ? json_raw_member(entry, "role") : VIEW("");
    return json_raw_is(role, "rewind") || json_raw_is(role, "summary");
}

static bool on_event(struct gate *gate, struct message *message, struct error *err)
{
    const struct event_descriptor *descriptor = event_of(message->json);
    if (!descriptor || !(descriptor->traits & EVENT_BY_AGENT))
        return error_set(err, ERROR_FAILED, "only the gate makes that event");
    cJSON *event = message->json;
    message->json = NULL;
    cJSON_DeleteItemFromObjectCaseSensitive(event, "audit_head");
    if (descriptor->kind == EVENT_USAGE)
        spending_count(gate, event);
    if (descriptor->kind == EVENT_HISTORY && shortens_history(buf_view(&message->body)))
        instructions_forget(&gate->instructions);
    events_emit(gate, event, buf_view(&message->body));
    return true;
}

static bool on_turn_done(struct gate *gate, struct message *message, struct error *err)
{
    if (!gate->turn.running || gate->agent_waiting || gate->call.number)
        return error_set(err, ERROR_FAILED, "the turn ended with work under way");
    turns_finish(gate, message->json);
    return true;
}

/* These and the services are all that the agent may send. There is no `answer`: its channel cannot approve. */
static const struct {
    const char *type;
    bool (*handle)(struct gate *gate, struct message *message, struct error *err);
} messages[] = {
    {"assistant_text", on_event}, {"reasoning", on_event},       {"usage", on_event},
    {"history", on_event},        {"notice", on_event},          {"model", on_model},
    {"mcp_tools", on_mcp_tools},  {"tool_begin", on_tool_begin}, {"tool_end", on_tool_end},
    {"turn_done", on_turn_done},  {"compaction", on_event},      {"queued", on_queued},
};

static bool serve(struct gate *gate, struct message *message, struct error *err)
{
    for (size_t i = 0; i < COUNT_OF(messages); i++)
        if (message_is(message, messages[i].type))
            return messages[i].handle(gate, message, err);
    for (size_t i = 0; i < COUNT_OF(services); i++)
        if (message_is(message, services[i].type))
            return on_service(gate, &services[i], message, err);
    return false;
}

const struct peer_ops requests_channel = {
    .name = "agent", .serve = serve, .drained = model_pass_on, .ready = turns_advance};

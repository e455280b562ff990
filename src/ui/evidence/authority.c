#include "ui/evidence/authority.h"

#include "core/proto/event.h"
#include "ui/evidence/logged_decision.h"
#include "ui/evidence/logged_names.h"
#include "ui/evidence/rejudge.h"

#include <stdlib.h>

enum standing { STANDING_REFUSED, STANDING_ASKING, STANDING_ALLOWED };

struct judged_action {
    enum standing standing;
    struct digest hash;
    int64_t call;
    bool started;
    struct map subjects; /* by logged_decision_write_key */
    struct map touches;  /* those that were allowed as "only a new time" */
};

struct judged_call {
    bool named; /* else the log has only a digest, and no tool has such a name */
    bool forbidden;
    bool needs_decision;
    bool allowed;
};

/* What these tools do has no record of its own, so their result stands for it. */
static const char *const reading_tools[] = {"read_file", "list_files", "search_text", "git_", "mcp__"};

static void action_free(void *value)
{
    struct judged_action *action = value;
    map_free(&action->subjects, NULL);
    map_free(&action->touches, NULL);
    free(action);
}

void authority_free(struct authority *authority)
{
    map_free(&authority->actions, action_free);
    map_free(&authority->calls, free);
}

static void *authority_find(const struct map *map, int64_t number)
{
    return map_get(map, (struct view){(const char *)&number, sizeof number});
}

/* NULL if the record has no such number, or an earlier one had it. */
static void *authority_create(struct map *map, const cJSON *record, const char *field, size_t size)
{
    int64_t number = json_integer(record, field, 0);
    if (number < 1 || authority_find(map, number))
        return NULL;
    void *value = memory_new(1, size);
    *map_slot(map, (struct view){(const char *)&number, sizeof number}) = value;
    return value;
}

static void authority_allow(struct authority *authority, struct judged_action *action)
{
    action->standing = STANDING_ALLOWED;
    struct judged_call *call = authority_find(&authority->calls, action->call);
    if (call)
        call->allowed = true;
}

static bool authority_on_run_start(struct authority *authority, const cJSON *record, struct error *err)
{
    authority->revision = json_get(record, "revision") ? json_integer(record, "revision", 0) : 1;
    return authority->revision > 0 || error_set(err, ERROR_CHECK, "its revision is not a positive number");
}

static bool authority_on_decision(struct authority *authority, const cJSON *record, struct error *err)
{
    struct judged_action *action = authority_create(&authority->actions, record, "action", sizeof *action);
    if (!action || !digest_parse(&action->hash, json_text(record, "hash")))
        return error_set(err, ERROR_CHECK, "the decision is malformed, or is a second one on its action");
    action->call = json_integer(record, "call", 0);
    for (struct ruled_effect each = logged_decision_first_effect(record); each.effect;
         each = logged_decision_next_effect(each)) {
        if (each.ruling == record && authority->revision > 1)
            return error_set(err, ERROR_CHECK, "the decision gives no ruling on one of its effects");
        AUTO_BUF struct buf key = {0};
        logged_decision_write_key(&key, logged_decision_kind_of_effect(each), each.effect);
        /* Two names that are not UTF-8 can share a key, and then neither's rule can be held against a change. */
        bool touch = each.ruling != record && rule_of_text(json_text(each.ruling, "rule")) == RULE_TOUCH &&
                     !map_has(&action->subjects, buf_view(&key));
        if (touch || map_has(&action->touches, buf_view(&key)))
            *map_slot(&action->touches, buf_view(&key)) = touch ? action : NULL;
        *map_slot(&action->subjects, buf_view(&key)) = action;
        authority->counts.pinned += json_string(each.effect, "pin") != NULL;
    }
    if (json_is(record, "verdict", "allow"))
        authority_allow(authority, action);
    else if (json_is(record, "verdict", "ask"))
        action->standing = STANDING_ASKING;
    return rejudge_decision(authority->policy, record, &authority->counts.verdicts, err);
}

static bool authority_on_approval(struct authority *authority, const cJSON *record, struct error *err)
{
    struct judged_action *action = authority_find(&authority->actions, json_integer(record, "action", 0));
    bool yes = json_is(record, "answer", "once") || json_is(record, "answer", "grant");
    bool awaited = action && action->standing == STANDING_ASKING && json_is(record, "hash", action->hash.hex);
    if (!awaited)
        return !yes || error_set(err, ERROR_CHECK, "the approval answers no decision that was asking");
    action->standing = STANDING_REFUSED;
    if (yes)
        authority_allow(authority, action);
    /* Whoever gave the flag may have seen nothing. */
    authority->counts.approvals += yes && !json_is(record, "client", "--yes");
    return true;
}

/* The allowed action that has this very effect, or NULL with an error. */
static struct judged_action *authority_trace(struct authority *authority, const cJSON *record, const char *kind,
                                             struct error *err)
{
    AUTO_BUF struct buf key = {0};
    logged_decision_write_key(&key, kind, record);
    struct judged_action *action = authority_find(&authority->actions, json_integer(record, "action", 0));
    if (action && action->standing == STANDING_ALLOWED && map_has(&action->subjects, buf_view(&key))) {
        authority->counts.effects++;
        return action;
    }
    error_format(err, ERROR_CHECK, "this %s has no earlier decision or approval that allows it",
                 json_text(record, "type"));
    return NULL;
}

static bool authority_on_exec_start(struct authority *authority, const cJSON *record, struct error *err)
{
    struct judged_action *action = authority_trace(authority, record, "execute", err);
    if (!action)
        return false;
    if (action->started)
        return error_set(err, ERROR_CHECK, "one decision is used for a second command");
    action->started = true;
    return true;
}

static bool trace_landed_change(struct authority *authority, const cJSON *record, struct error *err)
{
    const struct judged_action *action =
        authority_trace(authority, record, logged_decision_kind_of_change(record), err);
    if (!action)
        return false;
    AUTO_BUF struct buf key = {0};
    logged_decision_write_key(&key, logged_decision_kind_of_change(record), record);
    if (!map_get(&action->touches, buf_view(&key)))
        return true;
    const char *before = json_text(json_get(record, "before"), "sha256");
    return (json_true(record, "touched") && string_equal(before, json_text(json_get(record, "after"), "sha256"))) ||
           error_set(err, ERROR_CHECK, "this file_change was allowed as \"only a new time\", and changed more");
}

static bool authority_on_file_change(struct authority *authority, const cJSON *record, struct error *err)
{
    if (json_string(record, "recovered") && !json_get(record, "action")) {
        authority->counts.recovered++;
        return true;
    }
    if (!json_true(record, "direct"))
        return trace_landed_change(authority, record, err);
    const struct judged_action *action = authority_find(&authority->actions, json_integer(record, "action", 0));
    authority->counts.direct++;
    return (action && action->started) ||
           error_set(err, ERROR_CHECK, "this file_change has no earlier decision that allows its command");
}

/* A step that was allowed to land goes into the draft if git is in the way. */
static bool authority_on_draft_change(struct authority *authority, const cJSON *record, struct error *err)
{
    return authority_trace(authority, record, json_is(record, "change", "removed") ? "remove" : "write",
                           &(struct error){0}) ||
           authority_trace(authority, record, logged_decision_kind_of_change(record), err) != NULL;
}

static bool authority_on_egress(struct authority *authority, const cJSON *record, struct error *err)
{
    bool happened = json_is(record, "outcome", "done") || json_get(record, "status") ||
                    json_integer(record, "bytes_sent", 1) != 0 || json_integer(record, "bytes_received", 1) != 0;
    return !happened || authority_trace(authority, record, logged_decision_kind_of_egress(record), err) != NULL;
}

static bool authority_on_pin(struct authority *authority, const cJSON *record, struct error *err)
{
    /* Declaring or removing a server lets nothing run. */
    if (!json_is(record, "change", "launch") && !json_is(record, "change", "tools"))
        return true;
    AUTO_JSON cJSON *named = json_copy(record);
    json_set_string(named, "server", json_text(record, "name"));
    return authority_trace(authority, named, "pin", err) != NULL;
}

static bool authority_on_tool_call(struct authority *authority, const cJSON *record, struct error *err)
{
    struct judged_call *call = authority_create(&authority->calls, record, "call", sizeof *call);
    if (!call)
        return error_set(err, ERROR_CHECK, "the tool call has no number of its own");
    const char *tool = json_text(record, "tool");
    call->named = json_string(record, "tool") != NULL;
    call->needs_decision = !call->named;
    call->forbidden = !policy_permits_tool(authority->policy, tool, NULL);
    for (size_t i = 0; i < COUNT_OF(reading_tools); i++)
        call->needs_decision |= string_starts(tool, reading_tools[i]);
    return true;
}

static bool authority_on_tool_result(struct authority *authority, const cJSON *record, struct error *err)
{
    const struct judged_call *call = authority_find(&authority->calls, json_integer(record, "call", 0));
    if (!json_true(record, "ok"))
        return true;
    if (!call || (call->needs_decision && !call->allowed))
        return error_set(err, ERROR_CHECK, "this tool_result has no earlier decision or approval that allows it");
    authority->counts.effects += call->needs_decision;
    authority->counts.verdicts++;
    return !call->forbidden || error_set(err, ERROR_CHECK, "a tool ran that the policy refuses");
}

static bool authority_on_violation(struct authority *authority, const cJSON *record, struct error *err)
{
    enum rule rule = rule_of_text(json_text(record, "rule"));
    if (!json_is(record, "kind", "tool") || (rule != RULE_TOOLS_DENY && rule != RULE_TOOLS_ALLOW))
        return true;
    const struct judged_call *call = authority_find(&authority->calls, json_integer(record, "call", 0));
    if (call && !call->named)
        return true;
    authority->counts.verdicts++;
    return (call && call->forbidden) || error_set(err, ERROR_CHECK, "a tool was refused that the policy permits");
}

static const struct {
    enum event_kind kind;
    bool (*check)(struct authority *authority, const cJSON *record, struct error *err);
} checks[] = {
    {EVENT_RUN_START, authority_on_run_start},        {EVENT_DECISION, authority_on_decision},
    {EVENT_APPROVAL, authority_on_approval},          {EVENT_EXEC_START, authority_on_exec_start},
    {EVENT_FILE_CHANGE, authority_on_file_change},    {EVENT_EGRESS, authority_on_egress},
    {EVENT_TOOL_CALL, authority_on_tool_call},        {EVENT_TOOL_RESULT, authority_on_tool_result},
    {EVENT_POLICY_VIOLATION, authority_on_violation}, {EVENT_MCP_PIN, authority_on_pin},
    {EVENT_DRAFT_CHANGE, authority_on_draft_change},
};

bool authority_add(struct authority *authority, const cJSON *record, struct error *err)
{
    const struct event_descriptor *event = event_of(record);
    for (size_t i = 0; event && i < COUNT_OF(checks); i++)
        if (checks[i].kind == event->kind)
            return checks[i].check(authority, record, err);
    return true;
}

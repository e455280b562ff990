#include "ui/evidence/account.h"

#include "core/decide/policy/rule.h"
#include "core/proto/event.h"
#include "ui/evidence/allowance.h"
#include "ui/evidence/logged_names.h"
#include "ui/evidence/phrase.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

static const char *const lists[] = {"read",      "changed", "drafted",   "drafts", "ran",        "called",
                                    "contacted", "refused", "approvals", "grants", "boundaries", "timeline"};

struct decided {
    char *phrase;
    struct allowance allowed;
    char *offer;    /* what the answer `grant` would permit */
    cJSON *waiting; /* the decision, while it waits for an answer */
    bool offered;   /* the gate asked by itself whether a draft is to land */
    cJSON *command; /* its lent row of `ran` */
};

static void decided_free(void *value)
{
    struct decided *decided = value;
    free(decided->phrase);
    allowance_free(&decided->allowed);
    free(decided->offer);
    json_free_variable(&decided->waiting);
    free(decided);
}

void account_free(struct account *account)
{
    json_free_variable(&account->json);
    map_free(&account->actions, decided_free);
    map_free(&account->contacts, NULL);
    map_free(&account->blocked, NULL);
    conditions_free(&account->conditions);
    map_free(&account->totals, free);
}

static struct decided *decided_for(struct account *account, const cJSON *record)
{
    int64_t number = json_integer(record, "action", 0);
    void **slot = map_slot(&account->actions, (struct view){(const char *)&number, sizeof number});
    if (!*slot)
        *slot = memory_new(1, sizeof(struct decided));
    return *slot;
}

/* `names` has spaces between. A NULL `to` is a row that was left out. */
static void copy_fields(cJSON *to, const cJSON *from, const char *names)
{
    struct view rest = view_of(names);
    for (struct view piece; to && view_split(&rest, ' ', &piece);) {
        AUTO_FREE char *name = view_copy(piece);
        if (json_get(from, name))
            json_set(to, name, json_copy(json_get(from, name)));
    }
}

static void set_text(cJSON *row, const char *name, const char *text)
{
    if (row)
        json_set_string(row, name, text);
}

/* NULL once the list is full. */
static cJSON *add_row(struct account *account, const char *list, const cJSON *record, const char *fields)
{
    void **total = map_slot(&account->totals, view_of(list));
    if (!*total)
        *total = memory_new(1, sizeof(int64_t));
    if (++*(int64_t *)*total > ACCOUNT_MAX_ROWS)
        return NULL;
    cJSON *row = json_set(json_get(account->json, list), NULL, json_new_object());
    copy_fields(row, record, "seq ts");
    copy_fields(row, record, fields);
    return row;
}

/* A row for something that happened. */
static cJSON *add_effect(struct account *account, const char *list, const cJSON *record, const char *fields,
                         const char *allowed_by)
{
    cJSON *row = add_row(account, list, record, fields);
    set_text(row, "allowed_by", allowed_by);
    return row;
}

PRINTF_LIKE(4, 5)
static void account_tell(struct account *account, const cJSON *record, bool alert, const char *format, ...)
{
    cJSON *row = add_row(account, "timeline", record, "type");
    if (!row)
        return;
    char text[2048];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    json_set_view(row, "text", view_of(text));
    if (alert)
        json_set_bool(row, "alert", true);
}

/* Reads and MCP calls have no record but the decision that lets them happen. */
static void list_permitted(struct account *account, const cJSON *decision)
{
    const cJSON *effects = json_array(decision, "effects");
    for (const cJSON *effect = effects ? effects->child : NULL; effect; effect = effect->next)
        if (json_is(effect, "kind", "read") || json_is(effect, "kind", "list") || json_is(effect, "kind", "search"))
            copy_fields(add_row(account, "read", decision, "tool"), effect, "kind path");
        else if (json_is(effect, "kind", "mcp"))
            copy_fields(add_effect(account, "called", decision, "", decided_for(account, decision)->allowed.first),
                        effect, "server tool pin");
}

static void account_on_decision(struct account *account, const cJSON *record)
{
    struct decided *decided = decided_for(account, record);
    free(decided->phrase);
    decided->phrase = phrase_of_effects(json_array(record, "effects"));
    AUTO_FREE char *rulings = phrase_of_rulings(record);
    account_tell(account, record, json_is(record, "verdict", "deny"), "%s: %s (%s)", json_text(record, "verdict"),
                 decided->phrase, rulings);
    if (json_is(record, "verdict", "ask") && !decided->waiting)
        decided->waiting = json_copy(record);
    if (!json_is(record, "verdict", "allow"))
        return;
    allowance_note(&decided->allowed, record, NULL);
    list_permitted(account, record);
    /* The flag answers in advance, so no request is recorded. */
    if (rule_of_text(json_text(record, "rule")) == RULE_YES_FLAG) {
        cJSON *row = add_row(account, "approvals", record, "");
        set_text(row, "answer", "once");
        set_text(row, "client", "--yes");
        set_text(row, "what", decided->phrase);
    }
}

static cJSON *add_refusal(struct account *account, const cJSON *record, const char *what, const char *rule,
                          const char *by)
{
    cJSON *row = add_row(account, "refused", record, "inferred count");
    set_text(row, "what", what);
    set_text(row, "rule", rule);
    set_text(row, "by", by);
    return row;
}

static void account_on_request(struct account *account, const cJSON *record)
{
    string_replace(&decided_for(account, record)->offer, json_string(record, "grant"));
    decided_for(account, record)->offered =
        json_get(record, "draft") && !json_is(account->json, "command", "drafts land");
}

static void account_on_grant(struct account *account, const cJSON *record)
{
    AUTO_FREE char *what = phrase_of(record);
    set_text(add_row(account, "grants", record, "change client"), "what", what);
    account_tell(account, record, false, "%s: %s", json_text(record, "change"), what);
}

static void account_on_approval(struct account *account, const cJSON *record)
{
    struct decided *decided = decided_for(account, record);
    bool yes = json_is(record, "answer", "once") || json_is(record, "answer", "grant");
    /* To go on working is no answer to the request that waits, and refuses nothing. */
    if (decided->offered && json_is(record, "answer", "cancelled")) {
        account_tell(account, record, false, "withdrawn, and still in the draft: %s",
                     decided->phrase ? decided->phrase : "");
        json_free_variable(&decided->waiting);
        return;
    }
    cJSON *row = add_row(account, "approvals", record, "answer client pid uid");
    set_text(row, "what", decided->phrase);
    copy_fields(row, decided->waiting, "rule");
    if (json_is(record, "answer", "grant")) {
        row = add_row(account, "grants", record, "client");
        set_text(row, "change", "give");
        set_text(row, "what", decided->offer);
    }
    if (yes) {
        AUTO_FREE char *approval = string_format("approval (%s)", json_text(record, "client"));
        allowance_note(&decided->allowed, decided->waiting, approval);
        list_permitted(account, decided->waiting);
    } else {
        add_refusal(account, record, decided->phrase, json_text(record, "answer"), json_text(record, "client"));
    }
    account_tell(account, record, !yes, "%s, by %s: %s", json_text(record, "answer"), json_text(record, "client"),
                 decided->phrase ? decided->phrase : "");
    json_free_variable(&decided->waiting);
}

static void account_on_refusal(struct account *account, const cJSON *record)
{
    AUTO_FREE char *what = phrase_of(record);
    const char *basis = json_true(record, "inferred") ? "inferred from the command's output" : NULL;
    set_text(add_refusal(account, record, what, json_text(record, "rule"), json_text(record, "layer")), "basis", basis);
    account_tell(account, record, true, "%s (%s)%s%s", what, json_text(record, "rule"), basis ? ", " : "",
                 basis ? basis : "");
}

static void account_on_exec_start(struct account *account, const cJSON *record)
{
    AUTO_BUF struct buf command = {0};
    phrase_write_kept(&command, json_get(record, "command"));
    cJSON *row =
        add_effect(account, "ran", record, "job server access network", decided_for(account, record)->allowed.first);
    set_text(row, "command", buf_string(&command));
    set_text(row, "digest", json_string(json_get(record, "command"), "digest"));
    decided_for(account, record)->command = row;
    account_tell(account, record, false, "%s; files: %s, network: %s", buf_string(&command),
                 json_text(record, "access"), json_text(record, "network"));
}

static void account_on_exec_end(struct account *account, const cJSON *record)
{
    const struct decided *decided = decided_for(account, record);
    copy_fields(decided->command, record, "outcome exit_code duration_ms");
    if (json_is(record, "outcome", "not_run"))
        add_refusal(account, record, decided->phrase, "its sandbox could not be set up", "sandbox");
    account_tell(account, record, false, "%s, status %" PRId64, json_text(record, "outcome"),
                 json_integer(record, "exit_code", -1));
}

static void account_on_file_change(struct account *account, const cJSON *record)
{
    const char *allowed_by = allowance_for_change(&decided_for(account, record)->allowed, record);
    cJSON *row = add_effect(account, "changed", record, "path change touched recovered", allowed_by);
    const char *in_git = json_string(record, "in_git");
    const char *ordinary = json_get(record, "recovered") ? "recovered" : in_git ? "in git" : "landed";
    set_text(row, "how", json_true(record, "direct") ? "direct" : ordinary);
    set_text(row, "before", json_string(json_get(record, "before"), "sha256"));
    set_text(row, "after", json_string(json_get(record, "after"), "sha256"));
    account_tell(account, record, false, "%s %s%s%s", json_text(record, "change"), json_text(record, "path"),
                 in_git ? " in git: " : "", in_git ? in_git : "");
}

static void account_on_draft_change(struct account *account, const cJSON *record)
{
    const char *allowed_by = allowance_for_change(&decided_for(account, record)->allowed, record);
    cJSON *row = add_effect(account, "drafted", record, "path change ignored", allowed_by);
    set_text(row, "before", json_string(json_get(record, "before"), "sha256"));
    set_text(row, "after", json_string(json_get(record, "after"), "sha256"));
    account_tell(account, record, false, "%s %s in the draft", json_text(record, "change"), json_text(record, "path"));
}

static void account_end_draft(struct account *account, const cJSON *record, const char *outcome, int64_t count)
{
    cJSON *row = add_row(account, "drafts", record, "draft");
    set_text(row, "outcome", outcome);
    if (row)
        json_set_integer(row, "count", count);
    account_tell(account, record, false, "%s from the draft %s", outcome, json_text(record, "draft"));
}

static void account_on_draft_drop(struct account *account, const cJSON *record)
{
    account_end_draft(account, record, "dropped", json_integer(record, "count", 0));
}

/* Why the gate kept changes from landing, by the error's kind. A denial or an answer has a record of its own, and an
 * interrupt or a failure is no refusal. */
static const struct {
    const char *kind;
    const char *rule;
} discards[] = {
    {"usage", "not in this mode or state"},
    {"invalid", "a change that cannot land"},
    {"stale", "a conflict"},
    {"limit", "over a limit"},
};

static void account_on_landing(struct account *account, const cJSON *record)
{
    bool of_draft = json_string(record, "draft") != NULL;
    if (json_true(record, "landed") && of_draft)
        account_end_draft(account, record, "landed", json_integer(json_get(record, "summary"), "files", 0));
    if (json_true(record, "landed") || json_true(record, "drafted"))
        return;
    account_tell(account, record, true, "the changes %s (%s)",
                 of_draft                      ? "stay in the draft"
                 : json_true(record, "spared") ? "were kept for another try"
                                               : "were discarded",
                 json_text(record, "kind"));
    const char *phrase = decided_for(account, record)->phrase;
    for (size_t i = 0; i < COUNT_OF(discards); i++)
        if (json_is(record, "kind", discards[i].kind))
            add_refusal(account, record, phrase ? phrase : "land a command's changes", discards[i].rule, "built-in");
}

static void add_to(cJSON *row, const char *name, int64_t more)
{
    json_set_integer(row, name, json_integer(row, name, 0) + more);
}

/* A connection with an action of its own was refused in another record. One without is listed once for its command. */
static void list_blocked(struct account *account, const cJSON *record, const char *address, bool own_action)
{
    bool direct = json_true(record, "direct");
    AUTO_FREE char *key = string_format("%" PRId64 " %d %s", json_integer(record, "parent", 0), direct, address);
    bool listed = map_has(&account->blocked, view_of(key));
    (void)map_slot(&account->blocked, view_of(key));
    if (listed || own_action)
        return;
    AUTO_FREE char *what = string_format("connect %s", address);
    const char *rule = json_string(record, "rule") ? json_text(record, "rule") : "turned away by the proxy";
    if (direct)
        set_text(add_refusal(account, record, what, "not through the proxy", "sandbox"), "basis",
                 "observed by the sandbox");
    else
        add_refusal(account, record, what, rule, "built-in");
}

static void account_on_egress(struct account *account, const cJSON *record)
{
    AUTO_BUF struct buf address = {0};
    phrase_write_subject(&address, record);
    bool refused = json_is(record, "outcome", "denied") || json_is(record, "outcome", "rejected");
    bool own_action = json_integer(record, "action", 0) != json_integer(record, "parent", -1);
    account_tell(account, record, refused, "%s (%s): %s", buf_string(&address), json_text(record, "boundary"),
                 json_text(record, "outcome"));
    if (refused)
        list_blocked(account, record, buf_string(&address), own_action);
    /* A connection that was still waiting for its turn or its answer when it ended contacted nobody. */
    if (refused || !own_action || !decided_for(account, record)->allowed.first)
        return;
    const char *allowed_by = allowance_for_egress(&decided_for(account, record)->allowed, record);
    AUTO_FREE char *key =
        string_format("%s %s %s %d %s", buf_string(&address), json_text(record, "boundary"),
                      json_text(record, "outcome"), json_true(record, "inbound"), allowed_by ? allowed_by : "");
    cJSON *row = map_get(&account->contacts, view_of(key));
    if (!row)
        row = add_effect(account, "contacted", record, "host port boundary outcome inbound via", allowed_by);
    if (!row)
        return;
    *map_slot(&account->contacts, view_of(key)) = row;
    add_to(row, "count", 1);
    add_to(row, "bytes_sent", json_integer(record, "bytes_sent", 0));
    add_to(row, "bytes_received", json_integer(record, "bytes_received", 0));
}

static void account_on_run_start(struct account *account, const cJSON *record)
{
    copy_fields(
        account->json, record,
        "revision run_id session_id version command workspace mode provider model origin network policy_hash layers "
        "opened");
    set_text(account->json, "started", json_string(record, "ts"));
    account_tell(account, record, false, "%s, in mode %s", json_text(record, "command"), json_text(record, "mode"));
}

static void account_on_result(struct account *account, const cJSON *record)
{
    copy_fields(account->json, record, "stop_reason tool_calls denied");
    set_text(account->json, "ended", json_string(record, "ts"));
    account_tell(account, record, false, "%s", json_text(record, "stop_reason"));
}

static void account_on_instructions(struct account *account, const cJSON *record)
{
    set_text(add_row(account, "read", record, "path"), "kind", "instructions");
    account_tell(account, record, false, "%s", json_text(record, "path"));
}

static void account_on_boundary(struct account *account, const cJSON *record)
{
    (void)add_row(account, "boundaries", record, "id status mechanism");
}

/* A record is handled by its function, or else told in the timeline by those fields. */
static const struct {
    enum event_kind kind;
    void (*handle)(struct account *account, const cJSON *record);
    const char *told;
} handlers[] = {
    {EVENT_RUN_START, account_on_run_start, NULL},
    {EVENT_DECISION, account_on_decision, NULL},
    {EVENT_APPROVAL_REQUEST, account_on_request, NULL},
    {EVENT_APPROVAL, account_on_approval, NULL},
    {EVENT_GRANT, account_on_grant, NULL},
    {EVENT_POLICY_VIOLATION, account_on_refusal, NULL},
    {EVENT_REFUSAL, account_on_refusal, NULL},
    {EVENT_EXEC_START, account_on_exec_start, NULL},
    {EVENT_EXEC_END, account_on_exec_end, NULL},
    {EVENT_FILE_CHANGE, account_on_file_change, NULL},
    {EVENT_DRAFT_CHANGE, account_on_draft_change, NULL},
    {EVENT_DRAFT_DROP, account_on_draft_drop, NULL},
    {EVENT_LANDING, account_on_landing, NULL},
    {EVENT_EGRESS, account_on_egress, NULL},
    {EVENT_INSTRUCTIONS, account_on_instructions, NULL},
    {EVENT_BOUNDARY, account_on_boundary, NULL},
    {EVENT_RESULT, account_on_result, NULL},
    {EVENT_SETTINGS, NULL, "mode model origin client"},
    {EVENT_SESSION, NULL, "session_id"},
    {EVENT_TURN_START, NULL, "text"},
    {EVENT_INTERJECTION, NULL, "text"},
    {EVENT_TOOL_CALL, NULL, "tool"},
    {EVENT_MCP_SERVER, NULL, "name state confinement"},
    {EVENT_MCP_PIN, NULL, "name change"},
    {EVENT_RECOVERY, NULL, "outcome"},
    {EVENT_ERROR, NULL, "kind"},
    {EVENT_REWIND, NULL, "turn"},
    {EVENT_TURN_END, NULL, "stop_reason"},
};

static void account_start(struct account *account)
{
    if (account->json)
        return;
    account->json = json_new_object();
    json_set_integer(account->json, "format", ACCOUNT_FORMAT);
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        json_set(account->json, lists[i], json_new_array());
}

void account_add(struct account *account, const cJSON *record)
{
    account_start(account);
    conditions_add(&account->conditions, record);
    const struct event_descriptor *event = event_of(record);
    for (size_t i = 0; event && i < COUNT_OF(handlers); i++) {
        if (handlers[i].kind != event->kind)
            continue;
        if (handlers[i].handle) {
            handlers[i].handle(account, record);
        } else {
            AUTO_FREE char *text = phrase_of_fields(record, handlers[i].told);
            account_tell(account, record, false, "%s", text);
        }
    }
}

cJSON *account_finish(struct account *account)
{
    account_start(account);
    cJSON *totals = json_set(account->json, "totals", json_new_object());
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        const int64_t *total = map_get(&account->totals, view_of(lists[i]));
        json_set_integer(totals, lists[i], total ? *total : 0);
    }
    AUTO_FREE char *commands = conditions_phrase(&account->conditions);
    json_set_string(account->json, "commands", commands);
    cJSON *json = account->json;
    account->json = NULL;
    return json;
}

void account_set_chain(cJSON *json, const struct chain *chain, const char *failure)
{
    AUTO_BUF struct buf text = {0};
    if (failure)
        buf_format(&text, "The log does NOT verify: %s. Rely on nothing below; it stops at the first bad line.",
                   failure);
    else
        buf_format(&text, "The chain verifies: %" PRIu64 " records, %" PRIu64 " seal%s.%s", chain->records,
                   chain->seals, chain->seals == 1 ? "" : "s",
                   chain->finished ? "" : " There is no final seal: the run is live, was killed, or was cut short.");
    cJSON *state = json_set(json, "chain", json_new_object());
    json_set_bool(state, "ok", !failure);
    json_set_bool(state, "closed", chain->finished);
    json_set_integer(state, "records", (int64_t)chain->records);
    json_set_integer(state, "seals", (int64_t)chain->seals);
    json_set_string(state, "head", chain->head.hex);
    json_set_view(state, "text", buf_view(&text));
}

#include "core/gate/changes/reports.h"

#include "core/decide/action_events.h"
#include "core/gate/draft.h"
#include "core/os/peer.h"

#define MAX_CONTENT MIB(4)
#define MAX_WORDS MIB(64)

#define MEMBERS(...) ((const char *const[]){__VA_ARGS__, NULL})
#define CHANGE_MEMBERS "path", "path_base64", "change", "before", "after"

/* The events that the worker may ask for, and their members. No `file_change` of its own can pass for one that the gate
 * has judged, because each has the member that its type names. */
static const struct report_kind {
    const char *type;
    enum event_kind event;
    const char *const *members;
} kinds[] = {
    {"notice", EVENT_NOTICE, MEMBERS("level", "message")},
    {"violation", EVENT_POLICY_VIOLATION, MEMBERS("kind", "rule", "layer", "message", "path")},
    {"refusal", EVENT_REFUSAL, MEMBERS("kind", "rule", "layer", "path", "count")},
    {"recovery", EVENT_RECOVERY, MEMBERS("outcome", "changes", "conflict_count", "conflicts")},
    {"draft_drop", EVENT_DRAFT_DROP, MEMBERS("draft", "count")},
    {"recovered", EVENT_FILE_CHANGE, MEMBERS(CHANGE_MEMBERS, "recovered")},
    {"direct", EVENT_FILE_CHANGE, MEMBERS(CHANGE_MEMBERS, "direct")},
};

static bool reports_take_event(struct landing *landing, const struct report_kind *kind, const cJSON *report)
{
    struct events *events = run_events(landing->action.run);
    struct error err;
    if (kind->event == EVENT_FILE_CHANGE && !json_get(report, kind->type))
        return false;
    cJSON *event = event_new(kind->event);
    json_copy_members(event, report, kind->members);
    if (landing->action.parent && (kind->event == EVENT_REFUSAL || json_get(event, "direct")))
        json_set_integer(event, "action", landing->action.parent);
    if (kind->event == EVENT_REFUSAL || kind->event == EVENT_POLICY_VIOLATION)
        origin_describe(event, &landing->action.origin);
    if (kind->event == EVENT_POLICY_VIOLATION)
        events_count_denial(events);
    if (kind->event == EVENT_RECOVERY)
        landing->unrecorded |= !events_record(events, event, &err);
    else if (json_get(event, "recovered"))
        events_audit(events, event);
    else
        events_emit(events, event, VIEW(""));
    return true;
}

bool reports_take_content(struct run *run, const struct message *report)
{
    struct map *published = &draft_parts(run_parts(run)->draft)->published;
    struct digest digest;
    if (report->body.len > MAX_CONTENT || !digest_parse(&digest, json_text(report->json, "sha256")))
        return false;
    if (map_has(published, view_of(digest.hex)))
        return true;
    (void)map_slot(published, view_of(digest.hex));
    cJSON *event = event_new(EVENT_CONTENT);
    json_set_string(event, "sha256", digest.hex);
    AUTO_BUF struct buf masked = {0};
    secrets_mask(&masked, run_secrets(run), buf_view(&report->body));
    events_emit(run_events(run), event, buf_view(&masked));
    return true;
}

bool reports_take(struct landing *landing, const struct message *report)
{
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (message_is(report, kinds[i].type))
            return reports_take_event(landing, &kinds[i], report->json);
    if (message_is(report, "content"))
        return landing->denied || reports_take_content(landing->action.run, report);
    if (message_is(report, "draft_list") || message_is(report, "draft_text")) {
        AUTO_BUF struct buf masked = {0};
        secrets_mask(&masked, run_secrets(landing->action.run), buf_view(&report->body));
        peer_send(run_client(landing->action.run), report->json, buf_view(&masked));
        return true;
    }
    /* A patch with a mask in it would not be the person's file. */
    if (message_is(report, "draft_file") && run_options(landing->action.run)->command == COMMAND_DRAFTS_DIFF) {
        peer_send(run_client(landing->action.run), report->json, buf_view(&report->body));
        return true;
    }
    if (message_is(report, "words"))
        return buf_append_capped(&landing->words, buf_view(&report->body), MAX_WORDS, "a report", NULL);
    landing->waiting = !json_true(report->json, "over");
    return message_is(report, "waiting");
}

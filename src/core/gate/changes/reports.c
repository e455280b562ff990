#include "core/gate/changes/reports.h"

#include "core/decide/action_events.h"
#include "core/gate/draft.h"
#include "core/gate/refusals.h"
#include "core/proto/fields.h"

#define MAX_CONTENT MIB(4)
#define MAX_WORDS MIB(64)

void reports_forget_content(struct run *run)
{
    map_free(&draft_parts(run_parts(run)->draft)->published, NULL);
}

/* Gives the clients a file's bytes, once, so that they can draw a diff. */
static bool reports_take_content(struct landing *landing, const struct message *report)
{
    struct run *run = landing->action.run;
    struct map *published = &draft_parts(run_parts(run)->draft)->published;
    struct digest digest;
    if (report->body.len > MAX_CONTENT || !digest_parse(&digest, json_text(report->json, "sha256")))
        return false;
    if (landing->denied || map_has(published, view_of(digest.hex)))
        return true;
    (void)map_slot(published, view_of(digest.hex));
    cJSON *event = event_new(EVENT_CONTENT);
    json_set_string(event, "sha256", digest.hex);
    AUTO_BUF struct buf masked = {0};
    secrets_mask(&masked, run_secrets(run), buf_view(&report->body));
    events_emit(run_events(run), event, buf_view(&masked));
    return true;
}

static bool reports_take_notice(struct landing *landing, const struct message *report)
{
    const char *level = json_is(report->json, "level", "info") ? "info" : "warning";
    events_notice(run_events(landing->action.run), level, "%s", buf_string(&report->body));
    return true;
}

static bool reports_take_words(struct landing *landing, const struct message *report)
{
    return buf_append_capped(&landing->words, buf_view(&report->body), MAX_WORDS, "a report", NULL);
}

static bool reports_take_linked(struct landing *landing, const struct message *report)
{
    struct events *events = run_events(landing->action.run);
    struct ruling why;
    ruling_give(&why, "built-in", RULE_HARD_LINK, "");
    cJSON *event = events_violation(events, json_true(report->json, "remove") ? "remove" : "write", &why,
                                    buf_string(&report->body));
    origin_describe(event, &landing->action.origin);
    json_set_string(event, "path", json_text(report->json, "path"));
    events_emit(events, event, VIEW(""));
    return true;
}

static bool reports_take_written(struct landing *landing, const struct message *report)
{
    cJSON *event = refusals_event(landing->action.opener, "write", "built-in", "open for writing in another program");
    json_set_string(event, "path", json_text(report->json, "path"));
    json_set_integer(event, "count", json_integer(report->json, "count", 0));
    events_emit(run_events(landing->action.run), event, VIEW(""));
    return true;
}

static bool reports_take_recovery(struct landing *landing, const struct message *report)
{
    static const char *const members[] = {"outcome", "changes", "conflict_count", "conflicts", NULL};
    cJSON *event = event_new(EVENT_RECOVERY);
    struct error err;
    json_copy_members(event, report->json, members);
    landing->unrecorded |= !events_record(run_events(landing->action.run), event, &err);
    return true;
}

static bool reports_take_recovered(struct landing *landing, const struct message *report)
{
    CLEANUP(change_list_free) struct change_list list = {0};
    if (!change_list_add(&list, report))
        return false;
    for (size_t i = 0; i < list.count; i++) {
        cJSON *event = change_list_event(list.items[i]);
        json_set_string(event, "recovered", json_text(report->json, "recovered"));
        events_audit(run_events(landing->action.run), event);
    }
    return true;
}

/* The screen offers to interrupt only while it knows that something is under way. */
static void reports_show_wait(struct landing *landing, bool shown)
{
    AUTO_JSON cJSON *message = message_new("waiting");
    json_set_bool(message, "over", !shown);
    if (shown != landing->wait_shown && !run_is_headless(landing->action.run))
        peer_send(run_client(landing->action.run), message, VIEW(""));
    landing->wait_shown = shown;
}

void reports_end_wait(struct landing *landing)
{
    reports_show_wait(landing, false);
}

static bool reports_take_waiting(struct landing *landing, const struct message *report)
{
    landing->waiting = !json_true(report->json, "over");
    reports_show_wait(landing, landing->waiting && json_true(report->json, "shown"));
    return true;
}

bool reports_take(struct landing *landing, const struct message *report)
{
    static const struct {
        const char *type;
        bool (*take)(struct landing *landing, const struct message *report);
    } kinds[] = {
        {"content", reports_take_content}, {"notice", reports_take_notice},       {"words", reports_take_words},
        {"linked", reports_take_linked},   {"written", reports_take_written},     {"recovery", reports_take_recovery},
        {"waiting", reports_take_waiting}, {"recovered", reports_take_recovered},
    };
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (message_is(report, kinds[i].type))
            return kinds[i].take(landing, report);
    return false;
}

/* The model edits what it was shown, in which a mask stands for a value that must not be lost. */
bool reports_unmask(struct buf *content, const struct landing *landing, const struct message *report, struct error *err)
{
    const struct secrets *secrets = run_secrets(landing->action.run);
    struct view fields = buf_view(&report->body);
    AUTO_FREE char *name = field_take(&fields);
    struct view before;
    struct view after;
    if (!field_next(&fields, &before) || !field_next(&fields, &after))
        return error_set(err, ERROR_FAILED, "the workspace process gave a malformed report");
    if (landing->kind == LANDING_EDIT) {
        buf_append(content, after);
        return secrets_restore(content, secrets, before, err);
    }
    const char *mask = secrets_find_lost(secrets, before, after);
    return !mask || error_set(err, ERROR_INVALID,
                              "%s would get the text %s in place of the secret that it stands for; leave that value as "
                              "it is, or use edit_file",
                              name, mask);
}

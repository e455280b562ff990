#include "core/gate/changes/landing.h"

#include "core/gate/changes/reports.h"
#include "core/gate/changes/undo_steps.h"
#include "core/gate/draft.h"
#include "core/proto/fields.h"

#include <stdlib.h>

enum { RECORDED_AT_ONCE = 100 };

static void landing_give_order(struct landing *landing, cJSON *order);

static void landing_answer(const struct landing *landing, cJSON *message, struct view body)
{
    if (landing->order || landing->proposal)
        order_send(landing->order ? landing->order : landing->proposal, message, body);
    else
        cJSON_Delete(message);
}

/* The worker settles its undo record only after this, so a crash in between leaves the files for the next run's log. */
static void landing_record(void *context, int detail)
{
    (void)detail;
    struct landing *landing = context;
    struct action *action = &landing->action;
    size_t end = size_min(landing->recorded + RECORDED_AT_ONCE, landing->changes.count);
    landing->recording = NULL;
    for (; landing->recorded < end; landing->recorded++) {
        const struct listed_change *item = landing->changes.items[landing->recorded];
        cJSON *event = event_new(item->change.drafted ? EVENT_DRAFT_CHANGE : EVENT_FILE_CHANGE);
        json_set_integer(event, "action", action->number);
        change_describe(event, &item->change);
        change_list_mark(event, item);
        if (item->unlisted || json_get(item->marks, "in_git"))
            events_audit(run_events(action->run), event);
        else
            events_emit(run_events(action->run), event, VIEW(""));
    }
    if (landing->recorded < landing->changes.count)
        landing->recording = loop_timer(run_loop(action->run), 0, landing_record, landing);
    else if (landing->order)
        landing_answer(landing, message_new("recorded"), VIEW(""));
    else
        action_finish(action, NULL);
}

static bool landing_take_landed(struct landing *landing, const cJSON *report)
{
    static const char *const kept[] = {"copied", "undoable", NULL};
    if (!landing->order)
        return false;
    json_copy_members(undo_steps_find(landing->action.run, landing->action.origin.step), report, kept);
    draft_parts(run_parts(landing->action.run)->draft)->due |= json_true(report, "waits");
    for (size_t i = 0; json_true(report, "drafted") && i < landing->changes.count; i++)
        landing->changes.items[i]->change.drafted = true;
    landing->real &= !json_true(report, "drafted");
    landing->landed = true;
    if (!landing->recording)
        landing_record(landing, 0);
    return true;
}

/* The worker says what is left unlisted, but a guarded change is always listed. */
static bool landing_take_changes(struct landing *landing, const struct message *batch)
{
    size_t first = landing->changes.count;
    if (landing->proposed || landing->kind == LANDING_PAST || !change_list_add(&landing->changes, batch))
        return false;
    for (size_t i = first; i < landing->changes.count; i++) {
        struct listed_change *item = landing->changes.items[i];
        const struct effect effect = {.kind = item->change.after.kind == NODE_ABSENT ? EFFECT_REMOVE : EFFECT_WRITE,
                                      .place = &item->change.place,
                                      .change = &item->change,
                                      .of_draft = landing->kind == LANDING_DRAFT};
        landing->real |= !item->change.drafted;
        item->change.restoring = landing->kind == LANDING_RESTORE && !item->change.unseen;
        struct judgement judgement = actions_foresee(landing->action.actions, &effect);
        landing->denied |= judgement.verdict == VERDICT_DENY;
        item->unlisted &= judgement.why.kind != RULE_GUARDED;
        action_add(&landing->action, effect);
    }
    return true;
}

void landing_mask_git(struct run *run, cJSON *summary)
{
    AUTO_BUF struct buf masked = {0};
    if (!json_string(summary, "git"))
        return;
    secrets_mask(&masked, run_secrets(run), view_of(json_text(summary, "git")));
    json_set_view(summary, "git", buf_view(&masked));
}

static bool landing_take_proposed(struct landing *landing, const struct message *report)
{
    if (landing->proposed || !landing->action.count)
        return false;
    landing->proposed = true;
    landing->description = json_copy(report->json);
    landing_mask_git(landing->action.run, json_get(landing->description, "summary"));
    action_decide(&landing->action);
    return true;
}

/* The model edits what it was shown, in which a mask stands for a value that must not be lost. A file tool's content
 * gets the values back. For a command, the worker is told which mask has taken a value's place. */
static bool landing_take_masked(struct landing *landing, const struct message *report)
{
    const struct secrets *secrets = run_secrets(landing->action.run);
    struct view fields = buf_view(&report->body);
    struct view before;
    struct view after;
    if (landing->proposed || !field_next(&fields, &before) || !field_next(&fields, &after))
        return false;
    AUTO_BUF struct buf content = {0};
    struct error err;
    if (json_true(report->json, "edited"))
        buf_append(&content, after);
    if (!secrets_restore(&content, secrets, before, &err)) {
        action_finish(&landing->action, &err);
        return true;
    }
    cJSON *answer = message_new("unmasked");
    json_set_string(answer, "lost", secrets_find_lost(secrets, before, after));
    landing_answer(landing, answer, buf_view(&content));
    return true;
}

static void landing_on_reports_synced(void *context, const struct error *failure)
{
    struct landing *landing = context;
    landing->syncing = false;
    if (landing->finished) {
        free(landing);
        return;
    }
    cJSON *message = message_new("synced");
    json_set_bool(message, "ok", !failure && !landing->unrecorded);
    landing_answer(landing, message, VIEW(""));
}

static bool landing_on_report(void *context, struct message *report)
{
    struct landing *landing = context;
    struct run *run = landing->action.run;
    if (message_is(report, "changes"))
        return landing_take_changes(landing, report);
    if (message_is(report, "proposed"))
        return landing_take_proposed(landing, report);
    if (message_is(report, "masked"))
        return landing_take_masked(landing, report);
    if (message_is(report, "landed"))
        return landing_take_landed(landing, report->json);
    if (!message_is(report, "sync"))
        return reports_take(landing, report);
    if (!landing->syncing)
        events_sync_then(run_events(run), run_loop(run), landing_on_reports_synced, landing);
    landing->syncing = true;
    return true;
}

static void landing_conclude(struct landing *landing, const struct error *failure)
{
    if (failure)
        events_error(run_events(landing->action.run), landing->action.number, failure);
    if (!landing->recording)
        action_finish(&landing->action, landing->landed ? NULL : failure);
}

/* Once the set has been proposed, this order ends only with its worker. A set that still waits is then refused. */
static void landing_on_proposal_ended(void *context, struct message *reply, const struct error *failure)
{
    struct landing *landing = context;
    landing->proposal = NULL;
    landing->again = json_true(reply->json, "again");
    if (!landing->proposed) {
        change_list_free(&landing->changes);
        action_finish(&landing->action, failure);
    } else {
        error_format(&landing->loss, ERROR_FAILED, "nothing was changed: the workspace process ended unexpectedly");
        if (landing->action.request && landing->kind != LANDING_RESTORE)
            events_error(run_events(landing->action.run), landing->action.number, &landing->loss);
        if (!landing->action.permit)
            action_stop(&landing->action);
    }
}

static void landing_on_ready(void *context, const struct error *failure)
{
    struct landing *landing = context;
    struct action *action = &landing->action;
    if (failure || !landing->proposal)
        landing_conclude(landing, failure ? failure : &landing->loss);
    else if (run_mode(action->run) == landing->mode || action_is_still_permitted(action))
        landing_give_order(landing, message_new("land"));
}

/* If the worker dies in the landing, a new one finds out from the journal and the undo log what became of it. */
static void landing_on_order_ended(void *context, struct message *reply, const struct error *failure)
{
    (void)reply;
    struct landing *landing = context;
    landing->order = NULL;
    if (!landing->proposal && !landing->recovering) {
        landing->recovering = true;
        landing_give_order(landing, message_new("recover"));
    } else if (!failure && !landing->landed) {
        /* The worker has waited for another instance, and the mode may have changed meanwhile. */
        landing_on_ready(landing, NULL);
    } else {
        landing_conclude(landing, failure);
    }
}

static void landing_complete_order(const struct landing *landing, cJSON *order)
{
    const struct action *action = &landing->action;
    struct run *run = action->run;
    const cJSON *limits = json_get(run_config(run)->json, "undo");
    json_set_string(order, "run", run_id(run));
    json_set_integer(order, "action", action->number);
    json_set_string(order, "mode", mode_names[run_mode(run)]);
    json_set_bool(order, "headless", run_is_headless(run));
    json_set_bool(order, "impatient", action->stopping || run_stop_reason(run));
    if (limits)
        json_set(order, "limits", json_copy(limits));
    if (action->origin.step)
        json_set(order, "step", json_copy(undo_steps_find(run, action->origin.step)));
}

static void landing_give_order(struct landing *landing, cJSON *order)
{
    static const struct order_handlers handlers = {.done = landing_on_order_ended, .report = landing_on_report};
    struct action *action = &landing->action;
    landing_complete_order(landing, order);
    json_set_integer(order, "count", (int64_t)action->count);
    json_set_bool(order, "approved", action->approved);
    landing->order =
        worker_order(draft_worker(run_parts(action->run)->draft), action->permit, order, VIEW(""), &handlers, landing);
}

static void landing_perform(struct action *action)
{
    struct landing *landing = action->owner;
    landing->mode = run_mode(action->run);
    events_sync_then(run_events(action->run), run_loop(action->run), landing_on_ready, landing);
}

/* A landing that has been allowed is never cut short. Only its wait for another instance is. */
static void landing_stop(struct action *action)
{
    struct landing *landing = action->owner;
    if (landing->kind != LANDING_PAST && !action->permit) {
        struct error err;
        error_format(&err, ERROR_INTERRUPTED, "interrupted%s; no file was changed",
                     landing->waiting ? " while it waited for another Holdfast" : "");
        action_finish(action, &err);
        return;
    }
    landing_answer(landing, message_new("stop"), VIEW(""));
    if (action->permit && !landing->waiting && !run_stop_reason(action->run))
        events_notice(run_events(action->run), "info",
                      "Stopping. Changes that are being written will still land whole.");
}

static bool landing_show(const struct action *action, size_t index, cJSON *effect)
{
    const struct landing *landing = action->owner;
    change_list_mark(effect, landing->changes.items[index]);
    return !landing->changes.items[index]->unlisted;
}

static void landing_describe(struct action *action, cJSON *request)
{
    static const char *const members[] = {"warning", "summary", "draft", "serial", NULL};
    const struct landing *landing = action->owner;
    json_copy_members(request, landing->description, members);
    if (action->opener)
        json_set_string(request, "program", action->opener->effects[0].text);
}

bool landing_spares_job(const struct run *run, const struct error *failure)
{
    return failure->kind == ERROR_FAILED || failure->kind == ERROR_STALE ||
           (failure->kind == ERROR_INTERRUPTED && run_stop_reason(run));
}

static void landing_announce(const struct landing *landing, const struct error *failure)
{
    cJSON *event = event_new(EVENT_LANDING);
    json_set_integer(event, "action", landing->action.number);
    if (landing->action.parent)
        json_set_integer(event, "parent", landing->action.parent);
    json_set_bool(event, "landed", !failure && landing->real);
    if (!failure && !landing->real)
        json_set_bool(event, "drafted", true);
    json_copy_members(event, landing->description, (const char *const[]){"summary", "draft", NULL});
    if (failure)
        message_set_error(event, failure);
    if (failure && landing->action.closing && landing_spares_job(landing->action.run, failure))
        json_set_bool(event, "spared", true);
    events_emit(run_events(landing->action.run), event, VIEW(""));
}

/* No event says that a landing is under way, and the screen must know that there is something to interrupt. */
static void landing_show_work(struct run *run, bool over)
{
    AUTO_JSON cJSON *message = message_new("working");
    json_set_bool(message, "over", over);
    if (!run_is_headless(run))
        peer_send(run_client(run), message, VIEW(""));
}

static void landing_finished(struct action *action, const struct error *failure)
{
    struct landing *landing = action->owner;
    if (landing->loss.message[0] && !landing->recovering)
        failure = &landing->loss;
    order_abandon(&landing->proposal);
    if (landing->kind != LANDING_DRAFT)
        landing_show_work(action->run, true);
    /* A request for the draft that is withdrawn changes nothing. */
    if (json_get(landing->description, "summary") && !(landing->kind == LANDING_DRAFT && action->stopping && failure))
        landing_announce(landing, failure);
    if (landing->done)
        landing->done(landing, failure);
    change_list_free(&landing->changes);
    cJSON_Delete(landing->description);
    buf_free(&landing->words);
    landing->finished = true;
    if (!landing->syncing)
        free(landing);
}

/* The action is decided when the worker has proposed its changes. */
static void landing_prepare(struct action *action)
{
    (void)action;
}

void landing_start(struct run *run, const struct landing *given, cJSON *order, struct view body)
{
    static const struct order_handlers handlers = {.done = landing_on_proposal_ended, .report = landing_on_report};
    static const struct action_ops ops = {.prepare = landing_prepare,
                                          .show = landing_show,
                                          .perform = landing_perform,
                                          .stop = landing_stop,
                                          .describe = landing_describe,
                                          .finished = landing_finished,
                                          .forgone = "no file was changed"};
    struct landing *landing = memory_new(1, sizeof *landing);
    *landing = *given;
    const struct action *command = landing->action.opener;
    landing->action.ops = &ops;
    landing->action.owner = landing;
    landing->action.parent = command ? command->number : 0;
    if (landing->kind != LANDING_DRAFT)
        landing_show_work(run, false);
    action_submit(run_actions(run), &landing->action);
    landing_complete_order(landing, order);
    cJSON *masks = json_set(order, "masks", json_new_array());
    for (size_t i = 0; i < run_secrets(run)->count; i++)
        json_set_string(masks, NULL, run_secrets(run)->items[i].mask);
    struct worker *worker = draft_worker(run_parts(run)->draft);
    if (command)
        landing->proposal = worker_order(worker, command->permit, order, body, &handlers, landing);
    else
        landing->proposal = worker_query(worker, order, body, &handlers, landing);
}

#include "core/gate/files/landing.h"

#include "core/gate/files/omission.h"
#include "core/gate/state.h"
#include "core/gate/undo/undo_land.h"
#include "core/gate/undo/undo_lock.h"
#include "core/os/source.h"

#include <stdlib.h>

/* Of one action's files, the clients get at most this much; they list the rest without a diff. */
#define MAX_PUBLISHED MIB(32)

struct landing {
    struct action action;
    struct changes changes;
    landing_done *done;
    void *context;
    struct survey survey;
    bool summarised; /* a `landing` event ends it */
    struct landing_origin origin;
    struct undo_forecast forecast;
    enum mode mode; /* under which it was last judged */
};

#define EVENTS_MAX_CONTENT MIB(4)

/* Gives the clients a file's bytes, once, so that they can draw a diff. */
static void publish_content(struct run *run, const struct digest *digest, struct view bytes)
{
    if (bytes.len > EVENTS_MAX_CONTENT || map_has(&run->published, view_of(digest->hex)))
        return;
    *map_slot(&run->published, view_of(digest->hex)) = run;
    cJSON *event = event_new(EVENT_CONTENT);
    json_set_string(event, "sha256", digest->hex);
    AUTO_BUF struct buf masked = {0};
    secrets_mask(&masked, run_secrets(run), bytes);
    events_emit(run_events(run), event, buf_view(&masked));
}

static bool affordable(size_t *budget, const struct node *node)
{
    if (!node->digest.hex[0] || node->size > EVENTS_MAX_CONTENT || node->size > *budget)
        return false;
    *budget -= node->size;
    return true;
}

/* Publishes what stands at `place` now, if that is still `node`. */
static void publish_present(struct run *run, const struct place *place, const struct node *node, size_t *budget)
{
    if (map_has(&run->published, view_of(node->digest.hex)) || !affordable(budget, node))
        return;
    struct reading reading = {0};
    struct error err;
    if (run->parts->workspace->read(run->workspace, &reading, place, 1, &run->rules, &err) &&
        digest_equal(&reading.node.digest, &node->digest))
        publish_content(run, &node->digest, buf_view(&reading.bytes));
    buf_free(&reading.bytes);
}

static void publish_new(struct run *run, const struct change *change, size_t *budget)
{
    if (map_has(&run->published, view_of(change->after.digest.hex)) || !affordable(budget, &change->after))
        return;
    AUTO_BUF struct buf content = {0};
    struct error err;
    if (change_load(&content, change, EVENTS_MAX_CONTENT, &err))
        publish_content(run, &change->after.digest, buf_view(&content));
}

/* Guarded files first, so that no amount of other content can crowd out their diffs. */
static void publish(struct run *run, const struct survey *survey)
{
    size_t budget = MAX_PUBLISHED;
    for (int guarded = 1; guarded >= 0; guarded--)
        for (size_t i = 0; i < survey->changes->count; i++) {
            const struct change *change = &survey->changes->items[i];
            if (survey->remarks[i].showing != SHOWN_LISTED || (survey->remarks[i].guard != NULL) != guarded)
                continue;
            publish_present(run, &change->place, &change->before, &budget);
            publish_new(run, change, &budget);
        }
}

static cJSON *change_event(int64_t action, const struct change *change)
{
    cJSON *event = event_new(EVENT_FILE_CHANGE);
    json_set_integer(event, "action", action);
    change_describe(event, change);
    return event;
}

static void describe(struct action *action, cJSON *request)
{
    const struct landing *landing = action->owner;
    AUTO_BUF struct buf warning = {0};
    buf_append(&warning, buf_view(&landing->forecast.warning));
    if (landing->origin.sent.len)
        buf_format(&warning, "The command has already sent data to %.*s. Rejecting does not take that back.",
                   VIEW_ARGS(landing->origin.sent));
    if (warning.len)
        json_set_view(request, "warning", view_trim(buf_view(&warning)));
    publish(action->run, &landing->survey);
    if (landing->summarised)
        json_set(request, "summary", survey_summarise(&landing->survey));
    if (action->opener)
        json_set_string(request, "program", action->opener->effects[0].text);
}

static bool is_in_git_directory(const struct place *place)
{
    return place->root > 0 || view_is_caseless(view_slice(view_of(place->name), 0, VIEW(".git/").len), ".git/");
}

static bool show(const struct action *action, size_t index, cJSON *effect)
{
    const struct landing *landing = action->owner;
    survey_annotate(effect, &landing->survey, index);
    return landing->survey.remarks[index].showing == SHOWN_LISTED;
}

/* A hard link would carry a write to a name that nobody has judged, so every name lands as a file of its own. */
static void remark_on_hard_links(struct strings *remarks, const struct landing *landing)
{
    const struct changes *changes = &landing->changes;
    AUTO_FREE bool *parted = memory_new(changes->count, sizeof *parted);
    for (size_t i = 0; i < changes->count; i++) {
        const struct change *change = &changes->items[i];
        const struct remark *remark = &landing->survey.remarks[i];
        bool made_link = landing->origin.command && change->source && !change->source_movable;
        parted[i] = change->after.kind == NODE_FILE && (change->use.linked || made_link) && !remark->ignored &&
                    remark->showing == SHOWN_LISTED;
    }
    AUTO_BUF struct buf names = {0};
    if (omission_name(&names, changes, parted))
        strings_take(remarks, string_format("No longer a hard link, but a file of its own: %s.", buf_string(&names)));
}

static void record_landed(const struct landing *landing, struct strings *remarks)
{
    struct run *run = landing->action.run;
    for (size_t i = 0; i < landing->changes.count; i++) {
        cJSON *event = change_event(landing->action.number, &landing->changes.items[i]);
        survey_annotate(event, &landing->survey, i);
        if (landing->survey.remarks[i].showing == SHOWN_LISTED)
            events_emit(run_events(run), event, VIEW(""));
        else
            events_audit(run_events(run), event);
    }
    remark_on_hard_links(remarks, landing);
    for (size_t i = 0; i < remarks->count; i++)
        events_notice(run_events(run), "warning", "%s", remarks->items[i]);
    struct buf *words = landing->origin.words;
    if (!words)
        return;
    made_record(run, &landing->survey);
    buf_append_string(words, "Landed: ");
    survey_phrase(words, &landing->survey);
    buf_append_string(words, ". ");
    strings_join(words, remarks, " ");
}

static void announce(const struct landing *landing, const struct error *failure)
{
    cJSON *event = event_new(EVENT_LANDING);
    json_set_integer(event, "action", landing->action.number);
    if (landing->action.parent)
        json_set_integer(event, "parent", landing->action.parent);
    json_set_bool(event, "landed", !failure);
    json_set(event, "summary", survey_summarise(&landing->survey));
    if (failure)
        message_set_error(event, failure);
    events_emit(run_events(landing->action.run), event, VIEW(""));
}

static bool land(struct landing *landing, const struct undo_store *store, struct strings *remarks, struct error *err)
{
    struct run *run = landing->action.run;
    for (size_t i = 0; i < landing->changes.count; i++)
        if (is_in_git_directory(&landing->changes.items[i].place))
            tracked_settle(run);
    if (landing->forecast.warning.len && !landing->action.approved)
        events_notice(run_events(run), "warning", "%.*s", VIEW_ARGS(view_trim(buf_view(&landing->forecast.warning))));
    publish(run, &landing->survey);
    const struct undo_landing undoable = {.changes = &landing->changes,
                                          .forecast = &landing->forecast,
                                          .step = landing->action.origin.step,
                                          .by_tool = !landing->summarised,
                                          .restoration = landing->origin.restoration,
                                          .remarks = remarks};
    return events_sync(run_events(run), err) && undo_land(run, store, &undoable, err);
}

static void on_locked(void *context, struct undo_store *store, const struct error *failure)
{
    struct landing *landing = context;
    struct action *action = &landing->action;
    if (!failure && run_mode(action->run) != landing->mode && !action_is_still_permitted(action))
        return;
    struct error err;
    AUTO_STRINGS struct strings remarks = {0};
    if (failure)
        error_format(&err, failure->kind, "nothing was changed: %s", failure->message);
    bool landed = !failure && land(landing, store, &remarks, &err);
    undo_store_close(store);
    if (landed)
        record_landed(landing, &remarks);
    else
        events_error(run_events(action->run), action->number, &err);
    action_finish(action, landed ? NULL : &err);
}

static void perform(struct action *action)
{
    struct landing *landing = action->owner;
    landing->mode = run_mode(action->run);
    undo_lock(action->run, on_locked, landing);
}

static void finished(struct action *action, const struct error *failure)
{
    struct landing *landing = action->owner;
    if (landing->summarised)
        announce(landing, failure);
    landing->done(landing->context, &landing->changes, failure);
    survey_free(&landing->survey);
    changes_free(&landing->changes);
    undo_forecast_free(&landing->forecast);
    free(landing);
}

void landing_submit(struct run *run, struct changes *changes, const struct landing_origin *origin, landing_done *done,
                    void *context)
{
    static const struct action_ops ops = {
        .show = show, .perform = perform, .describe = describe, .finished = finished, .forgone = "no file was changed"};
    struct landing *landing = memory_new(1, sizeof *landing);
    *landing = (struct landing){.action = {.ops = &ops,
                                           .owner = landing,
                                           .parent = origin->command ? origin->command->number : 0,
                                           .origin = origin->origin,
                                           .opener = origin->command},
                                .changes = *changes,
                                .done = done,
                                .context = context,
                                .summarised = origin->command || origin->restoration,
                                .origin = *origin};
    *changes = (struct changes){0};
    tracked_renew_rules(run);
    struct survey survey;
    survey_take(&survey, run, &landing->changes, landing->summarised);
    undo_foresee(&landing->forecast, run, origin->origin.step, &landing->changes, &survey);
    landing->survey = survey;
    for (size_t i = 0; i < landing->changes.count; i++) {
        const struct change *change = &landing->changes.items[i];
        const struct remark *remark = &landing->survey.remarks[i];
        action_add(&landing->action,
                   (struct effect){.kind = change->after.kind == NODE_ABSENT ? EFFECT_REMOVE : EFFECT_WRITE,
                                   .place = &change->place,
                                   .change = change,
                                   .output = (remark->output || remark->touch) && landing->action.opener,
                                   .folder = remark->folder});
    }
    action_submit(run_actions(run), &landing->action);
}

void landing_record_direct(struct run *run, int64_t action, const struct changes *changes)
{
    size_t budget = MAX_PUBLISHED;
    for (size_t i = 0; i < changes->count; i++) {
        const struct change *change = &changes->items[i];
        if (path_is_readable(path_classify(&run->rules, change->place.name, change->place.folder, NULL)))
            publish_present(run, &change->place, &change->after, &budget);
        cJSON *event = change_event(action, change);
        json_set_bool(event, "direct", true);
        events_emit(run_events(run), event, VIEW(""));
    }
}

#include "core/gate/files/landing.h"

#include "core/gate/events.h"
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
    struct buf *words;
    char *warning; /* what cannot be undone, until the person has been told */
};

static bool affordable(size_t *budget, const struct node *node)
{
    if (!node->digest.hex[0] || node->size > EVENTS_MAX_CONTENT || node->size > *budget)
        return false;
    *budget -= node->size;
    return true;
}

/* Publishes what stands at `place` now, if that is still `node`. */
static void publish_present(struct gate *gate, const struct place *place, const struct node *node, size_t *budget)
{
    if (map_has(&gate->published, view_of(node->digest.hex)) || !affordable(budget, node))
        return;
    struct reading reading = {0};
    struct error err;
    if (gate->parts->workspace->read(gate->workspace, &reading, place, 1, &gate->rules, &err) &&
        digest_equal(&reading.node.digest, &node->digest))
        events_content(gate, &node->digest, buf_view(&reading.bytes));
    buf_free(&reading.bytes);
}

static void publish_new(struct gate *gate, const struct change *change, size_t *budget)
{
    if (map_has(&gate->published, view_of(change->after.digest.hex)) || !affordable(budget, &change->after))
        return;
    AUTO_BUF struct buf content = {0};
    struct error err;
    if (change_load(&content, change, EVENTS_MAX_CONTENT, &err))
        events_content(gate, &change->after.digest, buf_view(&content));
}

/* Guarded files first, so that no amount of other content can crowd out their diffs. */
static void publish(struct gate *gate, const struct survey *survey)
{
    size_t budget = MAX_PUBLISHED;
    for (int guarded = 1; guarded >= 0; guarded--)
        for (size_t i = 0; i < survey->changes->count; i++) {
            const struct change *change = &survey->changes->items[i];
            if (survey->remarks[i].showing != SHOWN_LISTED || (survey->remarks[i].guard != NULL) != guarded)
                continue;
            publish_present(gate, &change->place, &change->before, &budget);
            publish_new(gate, change, &budget);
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
    if (landing->warning)
        json_set_view(request, "warning", view_of(landing->warning));
    publish(action->gate, &landing->survey);
    if (landing->summarised)
        json_set(request, "summary", survey_summarise(&landing->survey));
    if (action->opener)
        json_set_string(request, "program", action->opener->effects[0].text);
}

static bool is_in_git_directory(const struct place *place)
{
    return place->root > 0 || view_is_caseless(view_slice(view_of(place->name), 0, VIEW(".git/").len), ".git/");
}

static cJSON *list(const struct action *action)
{
    const struct landing *landing = action->owner;
    return survey_list(&landing->survey, action->effects);
}

static void record_landed(const struct landing *landing)
{
    struct gate *gate = landing->action.gate;
    for (size_t i = 0; i < landing->changes.count; i++) {
        cJSON *event = change_event(landing->action.number, &landing->changes.items[i]);
        survey_annotate(event, &landing->survey, i);
        if (landing->survey.remarks[i].showing == SHOWN_LISTED)
            events_emit(gate, event, VIEW(""));
        else
            events_audit(gate, event);
    }
    if (!landing->words)
        return;
    made_record(gate, &landing->survey);
    buf_append_string(landing->words, "Landed: ");
    survey_phrase(landing->words, &landing->survey);
    buf_append_string(landing->words, ". ");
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
    events_emit(landing->action.gate, event, VIEW(""));
}

static void perform(struct action *action)
{
    const struct landing *landing = action->owner;
    struct gate *gate = action->gate;
    struct error err;
    for (size_t i = 0; i < landing->changes.count; i++)
        if (is_in_git_directory(&landing->changes.items[i].place))
            tracked_settle(gate);
    if (landing->warning && !action->approved)
        events_notice(gate, "warning", "%s", landing->warning);
    publish(gate, &landing->survey);
    if (!audit_sync(gate->audit, &err) || !undo_land(gate, &landing->changes, &err)) {
        events_error(gate, action->number, &err);
        action_finish(action, &err);
        return;
    }
    record_landed(landing);
    action_finish(action, NULL);
}

static void finished(struct action *action, const struct error *failure)
{
    struct landing *landing = action->owner;
    if (landing->summarised)
        announce(landing, failure);
    landing->done(landing->context, &landing->changes, failure);
    survey_free(&landing->survey);
    changes_free(&landing->changes);
    free(landing->warning);
    free(landing);
}

static void submit(struct gate *gate, struct landing *landing, struct changes *changes)
{
    static const struct action_ops ops = {.list = list, .perform = perform, .describe = describe, .finished = finished};
    landing->action.ops = &ops;
    landing->action.owner = landing;
    landing->warning = undo_foresee(gate, changes);
    landing->changes = *changes;
    *changes = (struct changes){0};
    struct survey survey;
    survey_take(&survey, gate, &landing->changes, landing->summarised);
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
    action_submit(gate, &landing->action);
}

void landing_submit(struct gate *gate, struct changes *changes, int64_t parent, landing_done *done, void *context)
{
    struct landing *landing = memory_new(1, sizeof *landing);
    *landing = (struct landing){
        .action.parent = parent, .done = done, .context = context, .summarised = changes->items[0].restoring};
    submit(gate, landing, changes);
}

void landing_submit_for(const struct action *command, struct changes *changes, struct buf *words, landing_done *done,
                        void *context)
{
    struct landing *landing = memory_new(1, sizeof *landing);
    *landing = (struct landing){.action = {.parent = command->number, .opener = command},
                                .done = done,
                                .context = context,
                                .summarised = true,
                                .words = words};
    submit(command->gate, landing, changes);
}

void landing_record_direct(struct gate *gate, int64_t action, const struct changes *changes)
{
    size_t budget = MAX_PUBLISHED;
    for (size_t i = 0; i < changes->count; i++) {
        const struct change *change = &changes->items[i];
        if (path_is_readable(path_classify(&gate->rules, change->place.name, change->place.folder, NULL)))
            publish_present(gate, &change->place, &change->after, &budget);
        cJSON *event = change_event(action, change);
        json_set_bool(event, "direct", true);
        events_emit(gate, event, VIEW(""));
    }
}

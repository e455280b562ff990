#include "core/gate/landing.h"

#include "core/gate/action.h"
#include "core/gate/events.h"

#include <stdlib.h>

/* Of one action's files, the clients get at most this much; they list the rest without a diff. */
#define MAX_PUBLISHED MIB(32)

struct landing {
    struct action action;
    struct changes changes;
    landing_done *done;
    void *context;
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

static void publish(struct gate *gate, const struct changes *changes)
{
    size_t budget = MAX_PUBLISHED;
    for (size_t i = 0; i < changes->count; i++) {
        const struct change *change = &changes->items[i];
        publish_present(gate, &change->place, &change->before, &budget);
        if (affordable(&budget, &change->after))
            events_content(gate, &change->after.digest, buf_view(&change->content));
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
    publish(action->gate, &landing->changes);
}

static bool is_in_git_directory(const struct place *place)
{
    return place->root > 0 || view_is_caseless(view_slice(view_of(place->name), 0, VIEW(".git/").len), ".git/");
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
    publish(gate, &landing->changes);
    if (!audit_sync(gate->audit, &err) || !undo_land(gate, &landing->changes, &err)) {
        events_error(gate, action->number, &err);
        action_finish(action, &err);
        return;
    }
    for (size_t i = 0; i < landing->changes.count; i++)
        events_emit(gate, change_event(action->number, &landing->changes.items[i]), VIEW(""));
    action_finish(action, NULL);
}

static void finished(struct action *action, const struct error *failure)
{
    struct landing *landing = action->owner;
    landing->done(landing->context, &landing->changes, failure);
    changes_free(&landing->changes);
    free(landing->warning);
    free(landing);
}

void landing_submit(struct gate *gate, struct changes *changes, int64_t parent, landing_done *done, void *context)
{
    static const struct action_ops ops = {.perform = perform, .describe = describe, .finished = finished};
    struct landing *landing = memory_new(1, sizeof *landing);
    char *warning = undo_foresee(gate, changes);
    *landing = (struct landing){{.ops = &ops, .owner = landing, .parent = parent}, *changes, done, context, warning};
    *changes = (struct changes){0};
    for (size_t i = 0; i < landing->changes.count; i++) {
        const struct change *change = &landing->changes.items[i];
        enum effect_kind kind = change->after.kind == NODE_ABSENT ? EFFECT_REMOVE : EFFECT_WRITE;
        action_add(&landing->action, (struct effect){.kind = kind, .place = &change->place, .change = change});
    }
    action_submit(gate, &landing->action);
}

void landing_record_direct(struct gate *gate, int64_t action, const struct changes *changes)
{
    undo_note_direct(gate, changes);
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

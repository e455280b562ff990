#include "core/gate/files/lookup.h"

#include "core/gate/refusals.h"

#include <stdlib.h>

static const struct error interrupted = {ERROR_INTERRUPTED, "interrupted before it finished"};

static void lookup_end(struct lookup *lookup, const struct error *failure)
{
    order_abandon(&lookup->order);
    cJSON *fields = json_get(lookup->answer.json, "fields");
    request_reply(lookup->request, failure, cJSON_IsObject(fields) ? json_copy(fields) : NULL,
                  buf_view(&lookup->answer.body));
    message_free(&lookup->answer);
    place_free(&lookup->place);
    free(lookup->path);
    free(lookup);
}

/* Takes the answer's parts. Returns what the lookup is to end with: `failure`, `err` or NULL. */
static const struct error *lookup_accept(struct lookup *lookup, struct message *answer, const struct error *failure,
                                         struct error *err)
{
    lookup->answer = *answer;
    *answer = (struct message){0};
    if (json_true(lookup->answer.json, "left_skill"))
        events_emit(run_events(lookup->run), refusals_event(NULL, "read", "built-in", "outside the skill's folder"),
                    VIEW(""));
    if (failure || !lookup->kind->accept || lookup->kind->accept(lookup, err))
        return failure;
    return err;
}

static void lookup_on_answer(void *context, struct message *answer, const struct error *failure)
{
    struct lookup *lookup = context;
    struct ruling why;
    struct error err;
    lookup->order = NULL;
    if (failure && failure->kind == ERROR_DENIED) {
        ruling_give(&why, "built-in", RULE_HARD_LINK, NULL);
        action_violate(&lookup->action, &lookup->action.effects[0], &why);
    } else {
        action_finish(&lookup->action, lookup_accept(lookup, answer, failure, &err));
    }
}

static cJSON *lookup_message(const struct lookup *lookup, const char *type)
{
    cJSON *message = message_new(type);
    json_set(message, "arguments", json_copy(request_json(lookup->request)));
    return message;
}

static void lookup_perform(struct action *action)
{
    static const struct order_handlers handlers = {.done = lookup_on_answer};
    struct lookup *lookup = action->owner;
    const struct effect *effect = permit_effect(action->permit, action->effects[0].kind);
    cJSON *order = lookup_message(lookup, lookup->kind->order);
    AUTO_BUF struct buf body = {0};
    place_encode(order, &body, effect->place);
    json_set_string(order, "pattern", effect->text);
    lookup->order = worker_order(draft_worker_for_reads(run_parts(lookup->run)->draft), action->permit, order,
                                 buf_view(&body), &handlers, lookup);
}

static void lookup_stop(struct action *action)
{
    action_finish(action, &interrupted);
}

static void lookup_on_finished(struct action *action, const struct error *failure)
{
    lookup_end(action->owner, failure);
}

static void lookup_submit(struct lookup *lookup)
{
    static const struct action_ops ops = {
        .perform = lookup_perform, .stop = lookup_stop, .finished = lookup_on_finished};
    struct effect effect = {.kind = lookup->kind->effect, .place = &lookup->place};
    if (effect.kind == EFFECT_NONE)
        effect.kind = lookup->place.folder ? EFFECT_LIST : EFFECT_READ;
    if (effect.kind == EFFECT_SEARCH)
        effect.text = json_text(request_json(lookup->request), "pattern");
    lookup->action = (struct action){.ops = &ops, .owner = lookup, .origin = request_origin(lookup->request)};
    action_add(&lookup->action, effect);
    action_submit(run_actions(lookup->run), &lookup->action);
}

static void lookup_on_found(void *context, struct message *reply, const struct error *failure)
{
    struct lookup *lookup = context;
    struct error err;
    lookup->order = NULL;
    request_on_interrupt(lookup->request, NULL, NULL);
    if (json_string(reply->json, "path"))
        string_replace(&lookup->path, json_string(reply->json, "path"));
    if (lookup->kind->may_be_final && json_true(reply->json, "final"))
        lookup_end(lookup, lookup_accept(lookup, reply, failure, &err));
    else if (draft_take_place(run_parts(lookup->run)->draft, &lookup->place, lookup->path, reply, failure, &err) &&
             (!lookup->kind->admit || lookup->kind->admit(lookup, &err)))
        lookup_submit(lookup);
    else
        lookup_end(lookup, &err);
}

static void lookup_on_interrupt(struct request *request, void *lookup)
{
    (void)request;
    lookup_end(lookup, &interrupted);
}

static void lookup_find(void *context, struct message *reply, const struct error *failure)
{
    static const struct order_handlers handlers = {.done = lookup_on_found};
    (void)reply, (void)failure;
    struct lookup *lookup = context;
    lookup->order = worker_query(draft_worker_for_reads(run_parts(lookup->run)->draft),
                                 lookup_message(lookup, lookup->kind->query), view_of(lookup->path), &handlers, lookup);
}

void lookup_start(struct request *request, const struct lookup_kind *kind, struct view path)
{
    static const struct order_handlers handlers = {.done = lookup_find};
    struct lookup *lookup = memory_new(1, sizeof *lookup);
    *lookup = (struct lookup){.kind = kind, .request = request, .run = request_run(request), .path = view_copy(path)};
    if (kind->needs_settings)
        lookup->order = draft_check_settings(run_parts(lookup->run)->draft, &handlers, lookup);
    else
        lookup_find(lookup, NULL, NULL);
    request_on_interrupt(request, lookup_on_interrupt, lookup);
}

#include "core/gate/files/lookup.h"

#include <stdlib.h>

static const struct error interrupted = {ERROR_INTERRUPTED, "interrupted before it finished"};

void lookup_end(struct lookup *lookup, const struct error *failure)
{
    order_abandon(&lookup->order);
    cJSON *fields = cJSON_DetachItemFromObjectCaseSensitive(lookup->answer.json, "fields");
    request_reply(lookup->request, failure, fields, buf_view(&lookup->answer.body));
    message_free(&lookup->answer);
    cJSON_Delete(lookup->arguments);
    place_free(&lookup->place);
    free(lookup->path);
    free(lookup);
}

void lookup_note_seen(const struct lookup *lookup, cJSON *fields)
{
    AUTO_FREE char *name = string_format("%s%s", lookup->place.name, lookup->place.folder ? "/" : "");
    if (lookup->place.root == 0)
        json_set_view(json_set(fields, "paths", json_new_array()), NULL, view_of(name));
}

bool lookup_accept(struct lookup *lookup, struct message *answer, struct error *err)
{
    lookup->answer = *answer;
    *answer = (struct message){0};
    if (!cJSON_IsObject(json_get(lookup->answer.json, "fields")))
        json_set(lookup->answer.json, "fields", json_new_object());
    return !lookup->ops->accept || lookup->ops->accept(lookup, &lookup->answer, err);
}

static void lookup_on_answer(void *context, struct message *answer, const struct error *failure)
{
    struct lookup *lookup = context;
    struct ruling why;
    struct error err;
    lookup->order = NULL;
    if (failure && failure->kind == ERROR_DENIED) {
        ruling_set(&why, "built-in", "hard link to an unreadable file");
        action_violate(&lookup->action, &lookup->action.effects[0], &why);
    } else if (failure || lookup_accept(lookup, answer, &err)) {
        action_finish(&lookup->action, failure);
    } else {
        action_finish(&lookup->action, &err);
    }
}

static cJSON *lookup_message(const struct lookup *lookup, const char *type)
{
    cJSON *message = message_new(type);
    json_set(message, "arguments", json_copy(lookup->arguments));
    return message;
}

static void lookup_perform(struct action *action)
{
    static const struct order_handlers handlers = {.done = lookup_on_answer};
    struct lookup *lookup = action->owner;
    const struct effect *effect = permit_effect(action->permit, action->effects[0].kind);
    cJSON *order = lookup_message(lookup, lookup->ops->order);
    AUTO_BUF struct buf body = {0};
    place_encode(order, &body, effect->place);
    json_set_string(order, "pattern", effect->text);
    lookup->order = worker_order(draft_worker(run_parts(lookup->run)->draft), action->permit, order, buf_view(&body),
                                 &handlers, lookup);
}

static void lookup_stop(struct action *action)
{
    action_finish(action, &interrupted);
}

static void lookup_on_finished(struct action *action, const struct error *failure)
{
    lookup_end(action->owner, failure);
}

void lookup_submit(struct lookup *lookup)
{
    static const struct action_ops ops = {
        .perform = lookup_perform, .stop = lookup_stop, .finished = lookup_on_finished};
    struct effect effect = {.kind = lookup->ops->effect, .place = &lookup->place};
    if (effect.kind == EFFECT_NONE)
        effect.kind = lookup->place.folder ? EFFECT_LIST : EFFECT_READ;
    if (effect.kind == EFFECT_SEARCH)
        effect.text = json_text(lookup->arguments, "pattern");
    lookup->action = (struct action){.ops = &ops, .owner = lookup, .origin = request_origin(lookup->request)};
    action_add(&lookup->action, effect);
    action_submit(run_actions(lookup->run), &lookup->action);
}

bool lookup_take_place(struct lookup *lookup, const struct message *reply, const struct error *failure)
{
    struct error err;
    if (draft_take_place(run_parts(lookup->run)->draft, &lookup->place, lookup->path, reply, failure, &err))
        return true;
    lookup_end(lookup, &err);
    return false;
}

static void lookup_on_found(void *context, struct message *reply, const struct error *failure)
{
    struct lookup *lookup = context;
    lookup->order = NULL;
    request_on_interrupt(lookup->request, NULL, NULL);
    if (json_string(reply->json, "path"))
        string_replace(&lookup->path, json_string(reply->json, "path"));
    if (lookup->ops->found)
        lookup->ops->found(lookup, reply, failure);
    else if (lookup_take_place(lookup, reply, failure))
        lookup_submit(lookup);
}

static void lookup_on_interrupt(struct request *request, void *lookup)
{
    (void)request;
    lookup_end(lookup, &interrupted);
}

void lookup_start(struct request *request, const struct lookup_ops *ops, struct view path, cJSON *arguments)
{
    static const struct order_handlers handlers = {.done = lookup_on_found};
    struct lookup *lookup = memory_new(1, sizeof *lookup);
    *lookup = (struct lookup){
        .ops = ops, .request = request, .run = request_run(request), .path = view_copy(path), .arguments = arguments};
    cJSON *query = lookup_message(lookup, ops->query);
    json_set_bool(query, "follow", true);
    lookup->order = worker_query(draft_worker(run_parts(lookup->run)->draft), query, path, &handlers, lookup);
    request_on_interrupt(request, lookup_on_interrupt, lookup);
}

#include "ui/records/replay.h"

#include <stdlib.h>
#include <string.h>

#define MAX_SHOWN MIB(16)
enum { EVENT_WEIGHT = 256 };

struct replay {
    const struct replay_request *request;
    cJSON *past;
    cJSON *turns;
    size_t unseen;  /* the weight of the events that are still to come */
    cJSON *opening; /* a `turn_start` that has not reached the history yet */
    char *from;     /* the time of this part's first event */
};

static size_t replay_weight_of(const struct message *event)
{
    if (message_is(event, "history"))
        return 0;
    return EVENT_WEIGHT + event->body.len + strlen(json_text(event->json, "text")) +
           strlen(json_text(event->json, "arguments")) +
           (EVENT_WEIGHT * (size_t)cJSON_GetArraySize(json_array(event->json, "effects")));
}

static bool replay_weigh(void *weight, const struct message *event)
{
    *(size_t *)weight += replay_weight_of(event);
    return true;
}

bool replay_check(size_t *weight, const struct folders *folders, const cJSON *index, struct error *err)
{
    *weight = 0;
    return sessions_read(folders, index, replay_weigh, NULL, weight, err);
}

static cJSON *replay_last_turn(const struct replay *replay)
{
    return replay->turns->child ? replay->turns->child->prev : NULL;
}

static void replay_note_change(struct replay *replay, const char *time)
{
    cJSON *last = replay_last_turn(replay);
    if (last && !json_string(last, "changed"))
        json_set_string(last, "changed", time);
}

/* What a dropped turn changed is still in the files, so it counts for the turn before. */
static void replay_drop_turns(struct replay *replay, int64_t first)
{
    for (cJSON *last; (last = replay_last_turn(replay)) && json_integer(last, "turn", 0) >= first;) {
        AUTO_JSON cJSON *dropped = cJSON_DetachItemViaPointer(replay->turns, last);
        replay_note_change(replay, json_string(dropped, "changed"));
    }
    json_set_bool(replay->past, "rewound", true);
}

static void replay_add_turn(struct replay *replay)
{
    cJSON *turn = json_set(replay->turns, NULL, json_new_object());
    json_set_integer(turn, "turn", json_integer(replay->opening, "turn", 0));
    json_set_string(turn, "text", json_text(replay->opening, "text"));
    json_set_string(turn, "began", json_text(replay->opening, "ts"));
    json_set_bool(replay->past, "rewound", false);
    json_free_variable(&replay->opening);
}

static void replay_follow_turns(struct replay *replay, const struct message *event)
{
    int64_t number = json_integer(event->json, "turn", 0);
    if (message_is(event, "turn_start")) {
        json_free_variable(&replay->opening);
        if (!json_true(event->json, "compact"))
            replay->opening = json_copy(event->json);
        if (number > json_integer(replay->past, "last_turn", 0))
            json_set_integer(replay->past, "last_turn", number);
    } else if (message_is(event, "history") && replay->opening) {
        replay_add_turn(replay);
    } else if (message_is(event, "turn_end")) {
        json_free_variable(&replay->opening);
    } else if (message_is(event, "rewind")) {
        replay_drop_turns(replay, number);
    } else if (message_is(event, "file_change") && !json_true(event->json, "direct")) {
        replay_note_change(replay, json_string(event->json, "ts"));
    }
}

/* No `event` marks the end of a part. */
static bool replay_show(const struct replay *replay, const cJSON *event, struct view body)
{
    if (!replay->request->for_screen)
        return true;
    cJSON *past = message_new("past");
    if (event)
        json_set(past, "event", json_copy(event));
    return replay->request->send(replay->request->context, past, body);
}

static bool replay_on_event(void *context, const struct message *event)
{
    struct replay *replay = context;
    bool shown = replay->unseen <= MAX_SHOWN || message_is(event, "usage");
    replay->unseen -= size_min(replay->unseen, replay_weight_of(event));
    if (!replay->from)
        replay->from = string_copy(json_string(event->json, "ts"));
    replay_follow_turns(replay, event);
    if (message_is(event, "history"))
        return replay->request->send(replay->request->context, message_new("recall"), buf_view(&event->body));
    return !shown || replay_show(replay, event->json, buf_view(&event->body));
}

static void replay_on_end_of_part(void *context, const char *run, const char *left)
{
    struct replay *replay = context;
    cJSON *span = json_set(json_array(replay->past, "spans"), NULL, json_new_object());
    json_set_string(span, "run", run);
    json_set_string(span, "from", replay->from ? replay->from : left);
    json_set_string(span, "to", left);
    string_replace(&replay->from, NULL);
    json_free_variable(&replay->opening);
    replay_show(replay, NULL, VIEW(""));
}

bool replay_run(cJSON *past, const struct replay_request *request, struct error *err)
{
    struct replay replay = {.request = request, .past = past, .unseen = request->weight};
    replay.turns = json_set(past, "turns", json_new_array());
    json_set(past, "spans", json_new_array());
    json_set_integer(past, "updated_ms", json_integer(request->index, "updated_ms", 0));
    bool read = sessions_read(request->folders, request->index, replay_on_event, replay_on_end_of_part, &replay, err);
    json_free_variable(&replay.opening);
    free(replay.from);
    return read;
}

#include "core/gate/resume/resume_replay.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MAX_SHOWN MIB(16)
enum { EVENT_WEIGHT = 256 };

struct replay {
    struct run *run;
    size_t unseen;         /* the weight of the events that are still to come */
    cJSON *opening;        /* a `turn_start` that has not reached the history yet */
    struct timestamp from; /* the first event of this part */
};

static struct timestamp time_of(const cJSON *event)
{
    struct timestamp time = {0};
    (void)snprintf(time.text, sizeof time.text, "%s", json_text(event, "ts"));
    return time;
}

static size_t weight_of(const struct message *event)
{
    if (message_is(event, "history"))
        return 0;
    return EVENT_WEIGHT + event->body.len + strlen(json_text(event->json, "text")) +
           strlen(json_text(event->json, "arguments")) +
           (EVENT_WEIGHT * (size_t)cJSON_GetArraySize(json_array(event->json, "effects")));
}

static bool weigh(void *weight, const struct message *event)
{
    *(size_t *)weight += weight_of(event);
    return true;
}

bool resume_replay_check(size_t *weight, const struct run *run, const cJSON *index, struct error *err)
{
    *weight = 0;
    return sessions_read(run_folders(run), index, weigh, NULL, weight, err);
}

/* What a dropped turn changed is still in the files, so it counts for the turn before. */
static void drop_turns(struct undo *undo, int64_t first)
{
    while (undo->turn_count > 0 && undo->turns[undo->turn_count - 1].number >= first) {
        struct undo_turn *turn = &undo->turns[--undo->turn_count];
        if (undo->turn_count > 0 && !turn[-1].changed.text[0])
            turn[-1].changed = turn->changed;
        free(turn->prompt);
    }
}

void resume_replay_forget(struct run *run)
{
    drop_turns(&run->undo, INT64_MIN);
    run->undo.rewound = false;
    run->undo.earlier_steps = (int64_t)run->undo.step_count;
    json_free_variable(&run->resume.spans);
}

static void add_turn(struct run *run, const cJSON *opening)
{
    struct undo *undo = &run->undo;
    int64_t step = undo_start_step(run, json_text(opening, "text"));
    *ARRAY_PUSH(undo->turns, undo->turn_count) = (struct undo_turn){.number = json_integer(opening, "turn", 0),
                                                                    .step = step,
                                                                    .prompt = string_copy(json_text(opening, "text")),
                                                                    .began = time_of(opening)};
    undo->rewound = false;
}

static void follow_turns(struct replay *replay, const struct message *event)
{
    struct run *run = replay->run;
    struct undo *undo = &run->undo;
    int64_t number = json_integer(event->json, "turn", 0);
    if (message_is(event, "turn_start")) {
        json_free_variable(&replay->opening);
        replay->opening = json_true(event->json, "compact") ? NULL : json_copy(event->json);
        agent_turn(run_parts(run)->agents)->number =
            number > agent_turn(run_parts(run)->agents)->number ? number : agent_turn(run_parts(run)->agents)->number;
    } else if (message_is(event, "history") && replay->opening) {
        add_turn(run, replay->opening);
        json_free_variable(&replay->opening);
    } else if (message_is(event, "turn_end")) {
        json_free_variable(&replay->opening);
    } else if (message_is(event, "rewind")) {
        drop_turns(undo, number);
        undo->rewound = true;
    } else if (message_is(event, "file_change") && !json_true(event->json, "direct") && undo->turn_count > 0) {
        struct undo_turn *last = &undo->turns[undo->turn_count - 1];
        if (!last->changed.text[0])
            last->changed = time_of(event->json);
    }
}

/* Wrapped, so that no client can take it for something that is happening. No `event` marks the end of a part. */
static void show(struct run *run, const cJSON *event, struct view body)
{
    if (run_is_headless(run))
        return;
    AUTO_JSON cJSON *past = message_new("past");
    if (event)
        json_set(past, "event", json_copy(event));
    peer_send(run_client(run), past, body);
}

static bool replay_event(void *context, const struct message *event)
{
    struct replay *replay = context;
    struct run *run = replay->run;
    if (!replay->from.text[0])
        replay->from = time_of(event->json);
    follow_turns(replay, event);
    if (message_is(event, "history")) {
        agent_deliver(run_parts(run)->agents, message_new("recall"), buf_view(&event->body), CONTENT_OWN);
    } else if (replay->unseen <= MAX_SHOWN || message_is(event, "usage")) {
        show(run, event->json, buf_view(&event->body));
    }
    replay->unseen -= size_min(replay->unseen, weight_of(event));
    return true;
}

static void end_part(void *context, const char *run, const char *left)
{
    struct replay *replay = context;
    cJSON *span = json_set(replay->run->resume.spans, NULL, json_new_object());
    json_set_string(span, "run", run);
    json_set_string(span, "from", replay->from.text[0] ? replay->from.text : left);
    json_set_string(span, "to", left);
    replay->from = (struct timestamp){0};
    json_free_variable(&replay->opening);
    show(replay->run, NULL, VIEW(""));
}

bool resume_replay(struct run *run, struct error *err)
{
    const cJSON *index = run->resume.session.index;
    struct replay replay = {.run = run, .unseen = run->resume.weight};
    run->resume.spans = json_new_array();
    run->undo.told_ms = json_integer(index, "updated_ms", 0);
    bool read = sessions_read(run_folders(run), index, replay_event, end_part, &replay, err);
    json_free_variable(&replay.opening);
    return read;
}

static size_t first_turn(const struct undo *undo, int64_t step)
{
    size_t first = 0;
    while (first < undo->turn_count && undo->turns[first].step < step)
        first++;
    return first;
}

bool resume_replay_owns(const struct run *run, const struct undo_record *record)
{
    struct timestamp made = clock_timestamp(record->time_ms);
    const cJSON *span;
    cJSON_ArrayForEach(span, run->resume.spans) {
        if (json_is(span, "run", record->run) && strcmp(made.text, json_text(span, "from")) >= 0 &&
            (!json_string(span, "to") || strcmp(made.text, json_text(span, "to")) <= 0))
            return true;
    }
    return false;
}

bool resume_replay_covers(const struct run *run, const struct undo_record *record, int64_t step)
{
    size_t first = first_turn(&run->undo, step);
    const char *began = first < run->undo.turn_count ? run->undo.turns[first].began.text : "";
    return *began && strcmp(clock_timestamp(record->began_ms).text, began) >= 0 && resume_replay_owns(run, record);
}

bool resume_replay_is_kept(const struct run *run, const struct undo_log *log, int64_t step)
{
    const struct undo *undo = &run->undo;
    size_t turn = first_turn(undo, step);
    while (turn < undo->turn_count && !undo->turns[turn].changed.text[0])
        turn++;
    bool kept = turn == undo->turn_count;
    for (size_t i = 0; i < log->count && !kept; i++)
        kept = resume_replay_covers(run, &log->records[i], step) &&
               strcmp(clock_timestamp(log->records[i].time_ms).text, undo->turns[turn].changed.text) <= 0;
    return kept;
}

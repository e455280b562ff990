#include "core/gate/undo/undo_past.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static struct timestamp undo_past_time(const cJSON *turn, const char *name)
{
    struct timestamp time = {0};
    (void)snprintf(time.text, sizeof time.text, "%s", json_text(turn, name));
    return time;
}

void undo_enter_conversation(struct agent *agent, const cJSON *past)
{
    struct run *run = agent_run(agent);
    struct undo *undo = &run->undo;
    while (undo->turn_count > 0)
        free(undo->turns[--undo->turn_count].prompt);
    undo->earlier_steps = (int64_t)undo->step_count;
    undo->rewound = json_true(past, "rewound");
    undo->told_ms = json_integer(past, "updated_ms", undo->told_ms);
    json_free_variable(&undo->spans);
    if (json_array(past, "spans"))
        undo->spans = json_copy(json_array(past, "spans"));
    const cJSON *turns = json_array(past, "turns");
    const cJSON *turn;
    cJSON_ArrayForEach(turn, turns) {
        int64_t step = undo_start_step(run, json_text(turn, "text"));
        *ARRAY_PUSH(undo->turns, undo->turn_count) = (struct undo_turn){.number = json_integer(turn, "turn", 0),
                                                                        .step = step,
                                                                        .prompt = string_copy(json_text(turn, "text")),
                                                                        .began = undo_past_time(turn, "began"),
                                                                        .changed = undo_past_time(turn, "changed")};
    }
}

static size_t undo_past_first_turn(const struct undo *undo, int64_t step)
{
    size_t first = 0;
    while (first < undo->turn_count && undo->turns[first].step < step)
        first++;
    return first;
}

bool undo_past_owns(const struct run *run, const struct undo_record *record)
{
    struct timestamp made = clock_timestamp(record->time_ms);
    const cJSON *span;
    cJSON_ArrayForEach(span, run->undo.spans) {
        if (json_is(span, "run", record->run) && strcmp(made.text, json_text(span, "from")) >= 0 &&
            (!json_string(span, "to") || strcmp(made.text, json_text(span, "to")) <= 0))
            return true;
    }
    return false;
}

bool undo_past_covers(const struct run *run, const struct undo_record *record, int64_t step)
{
    size_t first = undo_past_first_turn(&run->undo, step);
    const char *began = first < run->undo.turn_count ? run->undo.turns[first].began.text : "";
    return *began && strcmp(clock_timestamp(record->began_ms).text, began) >= 0 && undo_past_owns(run, record);
}

bool undo_past_is_kept(const struct run *run, const struct undo_log *log, int64_t step)
{
    const struct undo *undo = &run->undo;
    size_t turn = undo_past_first_turn(undo, step);
    while (turn < undo->turn_count && !undo->turns[turn].changed.text[0])
        turn++;
    bool kept = turn == undo->turn_count;
    for (size_t i = 0; i < log->count && !kept; i++)
        kept = undo_past_covers(run, &log->records[i], step) &&
               strcmp(clock_timestamp(log->records[i].time_ms).text, undo->turns[turn].changed.text) <= 0;
    return kept;
}

#include "core/gate/undo/undo_rewind.h"

#include "core/base/utf8.h"
#include "core/gate/state.h"
#include "core/gate/undo/undo_restore.h"
#include "core/os/clock.h"
#include "core/proto/git_part.h"

#include <inttypes.h>
#include <stdlib.h>

enum { MAX_TOLD_NAMES = 40 };

static void describe_restoration(struct buf *note, const struct undo_record *record)
{
    size_t count = 0;
    bool git = false;
    buf_format(note, "The developer %s earlier changes, so read these again before relying on them:",
               record->kind == UNDO_UNDO ? "undid" : "redid");
    for (size_t i = 0; i < record->count; i++) {
        const struct undo_entry *entry = &record->entries[i];
        struct view directory;
        if (git_part_of(entry->name, &directory) != GIT_PART_NONE) {
            git = true;
        } else if (++count <= MAX_TOLD_NAMES) {
            buf_append_byte(note, ' ');
            utf8_escape(note, view_of(entry->name), ESCAPE_LINE);
            buf_append_string(note, entry->after.kind == NODE_ABSENT ? " (removed);" : " (restored);");
        }
    }
    if (count > MAX_TOLD_NAMES)
        buf_format(note, " %zu more;", count - MAX_TOLD_NAMES);
    buf_append_string(note, git ? " git's refs or index.\n" : "\n");
}

static void describe_restorations(struct buf *note, struct run *run)
{
    AUTO_UNDO_LOG struct undo_log log = {0};
    struct error err;
    if (undo_store_restored_ms(run_folders(run)->undo, run->layout->roots[0].path) < run->undo.told_ms)
        return;
    if (!undo_store_peek(&log, run_folders(run)->undo, run->layout->roots[0].path, &err))
        buf_append_string(note, "The developer undid or redid changes, so read files again before relying on them.");
    for (size_t i = 0; i < log.count; i++) {
        const struct undo_record *record = &log.records[i];
        if (record->landed && record->reverts.count && record->count && record->time_ms >= run->undo.told_ms)
            describe_restoration(note, record);
    }
}

void rewind_start_turn(struct agent *agent, cJSON *message)
{
    struct run *run = agent_run(agent);
    struct undo *undo = &run->undo;
    const char *prompt = json_text(message, "text");
    AUTO_BUF struct buf note = {0};
    if (undo->turn_count > 0)
        describe_restorations(&note, run);
    if (undo->rewound)
        buf_append_string(&note, "The conversation was rewound, and files may hold the work of the turns removed.");
    if (note.len)
        json_set_view(message, "note", view_trim(buf_view(&note)));
    undo->rewound = false;
    undo->told_ms = clock_wall_ms();
    int64_t step = agent_turn(agent)->step;
    *ARRAY_PUSH(undo->turns, undo->turn_count) =
        (struct undo_turn){.number = agent_turn(agent)->number, .step = step, .prompt = string_copy(prompt)};
}

static void rewind_send_turns(struct run *run)
{
    AUTO_JSON cJSON *message = message_new("turn_list");
    cJSON *list = json_set(message, "turns", json_new_array());
    for (size_t i = run->undo.turn_count; i-- > 0;) {
        cJSON *entry = json_set(list, NULL, json_new_object());
        json_set_integer(entry, "turn", run->undo.turns[i].number);
        json_set_view(entry, "label", view_of(undo_step(run, run->undo.turns[i].step)->label));
    }
    peer_send(run_client(run), message, VIEW(""));
}

/* Drops the turn of `step` and all after it. */
static void rewind_conversation(struct run *run, int64_t step)
{
    struct undo *undo = &run->undo;
    if (agents_are_busy(run)) {
        events_notice(run_events(run), "warning", "The conversation was not rewound, because a new turn has begun.");
        return;
    }
    cJSON *event = event_new(EVENT_REWIND);
    int64_t dropped = 0;
    for (; undo->turn_count > 0 && undo->turns[undo->turn_count - 1].step >= step; dropped++) {
        struct undo_turn *turn = &undo->turns[--undo->turn_count];
        json_set_integer(event, "turn", turn->number);
        json_set_string(event, "text", turn->prompt);
        free(turn->prompt);
    }
    cJSON *message = message_new("rewind");
    json_set_integer(message, "turns", dropped);
    agent_deliver(run_parts(run)->agents, message, VIEW(""), CONTENT_OWN);
    events_emit(run_events(run), event, VIEW(""));
    events_notice(run_events(run), "info", "Rewound the conversation: the model has forgotten the last %" PRId64 " %s.",
                  dropped, dropped == 1 ? "turn" : "turns");
}

static bool find_step(int64_t *step, const struct undo *undo, int64_t turn, struct error *err)
{
    for (size_t i = 0; i < undo->turn_count; i++) {
        *step = undo->turns[i].step;
        if (undo->turns[i].number == turn)
            return true;
    }
    return error_set(err, ERROR_NOT_FOUND, "this conversation has no turn %" PRId64, turn);
}

void rewind_serve(struct run *run, const cJSON *op)
{
    struct error err;
    int64_t step = 0;
    bool chosen = json_get(op, "turn") != NULL;
    if (!undo_check_idle(run, &err) || (chosen && !find_step(&step, &run->undo, json_integer(op, "turn", 0), &err))) {
        events_error(run_events(run), 0, &err);
    } else if (!chosen) {
        rewind_send_turns(run);
    } else if (json_true(op, "code")) {
        undo_since(run, step, json_true(op, "conversation") ? rewind_conversation : NULL);
    } else if (json_true(op, "conversation")) {
        run->undo.rewound = true;
        rewind_conversation(run, step);
    }
}

#include "core/gate/changes/rewind.h"

#include "core/gate/changes/undo_steps.h"
#include "core/gate/draft.h"
#include "core/os/clock.h"

#include <inttypes.h>

cJSON *rewind_turns(struct agent *agent)
{
    struct turn *turn = agent_turn(agent);
    if (!turn->past)
        turn->past = json_new_object();
    cJSON *turns = json_array(turn->past, "turns");
    return turns ? turns : json_set(turn->past, "turns", json_new_array());
}

void undo_enter_conversation(struct agent *agent, const cJSON *past)
{
    struct run *run = agent_run(agent);
    struct turn *turn = agent_turn(agent);
    json_free_variable(&turn->past);
    turn->past = past ? json_copy(past) : json_new_object();
    json_set_integer(turn->past, "earlier_steps", (int64_t)undo_steps_of(run)->step_count);
    for (cJSON *each = rewind_turns(agent)->child; each; each = each->next)
        json_set_integer(each, "step", undo_start_step(run, json_text(each, "text")));
}

static void rewind_deliver_turn(struct agent *agent, struct view news)
{
    struct turn *turn = agent_turn(agent);
    cJSON *message = cJSON_DetachItemFromObject(turn->past, "message");
    AUTO_BUF struct buf note = {0};
    buf_append(&note, view_slice(news, 0, MIB(1)));
    if (json_true(turn->past, "rewound"))
        buf_append_string(&note, "The conversation was rewound, and files may hold the work of the turns removed.");
    if (note.len)
        json_set_view(message, "note", view_trim(buf_view(&note)));
    json_set_bool(turn->past, "rewound", false);
    agent_deliver(agent, message, buf_view(&turn->input), CONTENT_OWN);
    buf_free(&turn->input);
    if (turn->stopped)
        agent_deliver(agent, message_new("interrupt"), VIEW(""), CONTENT_OWN);
}

static void rewind_on_news(void *context, struct message *reply, const struct error *failure)
{
    if (failure)
        rewind_deliver_turn(context, VIEW("Files may have changed, so read them again before relying on them.\n"));
    else
        rewind_deliver_turn(context, buf_view(&reply->body));
}

void rewind_start_turn(struct agent *agent, cJSON *message)
{
    static const struct order_handlers handlers = {.done = rewind_on_news};
    struct turn *turn = agent_turn(agent);
    bool first = !rewind_turns(agent)->child;
    cJSON *entry = json_set(rewind_turns(agent), NULL, json_new_object());
    json_set_integer(entry, "turn", turn->number);
    json_set_integer(entry, "step", turn->step);
    json_set_string(entry, "text", json_text(message, "text"));
    int64_t told_ms = json_integer(turn->past, "updated_ms", 0);
    json_set_integer(turn->past, "updated_ms", clock_wall_ms());
    json_set(turn->past, "message", message);
    if (first) {
        rewind_deliver_turn(agent, VIEW(""));
        return;
    }
    cJSON *query = message_new("undo_news");
    json_set_integer(query, "since", told_ms);
    worker_query(draft_worker(run_parts(agent_run(agent))->draft), query, VIEW(""), &handlers, agent);
}

void rewind_conversation(struct agent *agent, int64_t step, bool files_stay)
{
    struct events *events = run_events(agent_run(agent));
    cJSON *turns = rewind_turns(agent);
    cJSON *event = event_new(EVENT_REWIND);
    int64_t dropped = 0;
    for (; turns->child && json_integer(turns->child->prev, "step", 0) >= step; dropped++) {
        AUTO_JSON cJSON *last = cJSON_DetachItemViaPointer(turns, turns->child->prev);
        json_set_integer(event, "turn", json_integer(last, "turn", 0));
        json_set_string(event, "text", json_text(last, "text"));
    }
    if (files_stay)
        json_set_bool(agent_turn(agent)->past, "rewound", true);
    cJSON *message = message_new("rewind");
    json_set_integer(message, "turns", dropped);
    agent_deliver(agent, message, VIEW(""), CONTENT_OWN);
    events_emit(events, event, VIEW(""));
    events_notice(events, "info", "Rewound the conversation: the model has forgotten the last %" PRId64 " %s.", dropped,
                  dropped == 1 ? "turn" : "turns");
}

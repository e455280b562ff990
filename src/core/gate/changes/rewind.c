#include "core/gate/changes/rewind.h"

#include "core/gate/changes/undo_steps.h"
#include "core/gate/draft.h"

#include <inttypes.h>

static void rewind_add_turn(struct agent *agent, int64_t number, const char *text, const cJSON *step)
{
    cJSON *entry = json_new_object();
    json_set_integer(entry, "turn", number);
    json_set_integer(entry, "step", json_integer(step, "number", 0));
    json_set_string(entry, "label", json_text(step, "label"));
    json_set_string(entry, "text", text);
    cJSON_InsertItemInArray(agent_turn(agent)->turns, 0, entry);
}

void undo_enter_conversation(struct agent *agent, const cJSON *past)
{
    static const char *const of_conversation[] = {"spans", "rewound", "updated_ms", NULL};
    static const char *const of_turn[] = {"began", "changed", NULL};
    struct run *run = agent_run(agent);
    struct turn *turn = agent_turn(agent);
    cJSON_Delete(turn->past);
    cJSON_Delete(turn->turns);
    turn->past = json_new_object();
    turn->turns = json_new_array();
    json_copy_members(turn->past, past, of_conversation);
    json_set_integer(turn->past, "earlier_steps", cJSON_GetArraySize(draft_parts(run_parts(run)->draft)->steps));
    const cJSON *each = NULL;
    cJSON_ArrayForEach(each, json_array(past, "turns")) {
        cJSON *step = undo_steps_find(run, undo_start_step(run, json_text(each, "text")));
        json_copy_members(step, each, of_turn);
        rewind_add_turn(agent, json_integer(each, "turn", 0), json_text(each, "text"), step);
    }
}

cJSON *rewind_news_query(struct agent *agent)
{
    cJSON *query = message_new("head");
    json_set(query, "past", json_copy(agent_turn(agent)->past));
    json_set_bool(query, "first", !agent_turn(agent)->turns->child);
    return query;
}

void rewind_start_turn(struct agent *agent, cJSON *message, const cJSON *news)
{
    static const char *const told[] = {"updated_ms", "rewound", NULL};
    const struct turn *turn = agent_turn(agent);
    rewind_add_turn(agent, turn->number, json_text(message, "text"), undo_steps_find(agent_run(agent), turn->step));
    json_copy_members(turn->past, news, told);
    json_set_string(message, "note", json_string(news, "note"));
}

void rewind_conversation(struct agent *agent, int64_t turn)
{
    struct events *events = run_events(agent_run(agent));
    cJSON *turns = agent_turn(agent)->turns;
    cJSON *event = event_new(EVENT_REWIND);
    int64_t dropped = 0;
    for (; turns->child && json_integer(turns->child, "turn", 0) >= turn; dropped++) {
        json_set_string(event, "text", json_text(turns->child, "text"));
        cJSON_DeleteItemFromArray(turns, 0);
    }
    json_set_integer(event, "turn", turn);
    cJSON *message = message_new("rewind");
    json_set_integer(message, "turns", dropped);
    agent_deliver(agent, message, VIEW(""), CONTENT_OWN);
    events_emit(events, event, VIEW(""));
    events_notice(events, "info", "Rewound the conversation: the model has forgotten the last %" PRId64 " %s.", dropped,
                  dropped == 1 ? "turn" : "turns");
}

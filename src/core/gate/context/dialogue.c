#include "core/gate/context/dialogue.h"

#include "core/gate/events.h"
#include "core/gate/requests.h"

enum { MAX_STEPS = 30, MAX_CHOICES = 9, MAX_ITEM_BYTES = 300, MAX_QUESTION_BYTES = 2000 };

static bool read_items(struct strings *items, const cJSON *request, const char *name, size_t most, struct error *err)
{
    json_strings(items, request, name);
    bool fitting = items->count <= most;
    for (size_t i = 0; i < items->count; i++)
        fitting = fitting && *items->items[i] && view_of(items->items[i]).len <= MAX_ITEM_BYTES;
    return fitting ||
           error_set(err, ERROR_INVALID, "give at most %zu %s, each of 1 to %d bytes", most, name, MAX_ITEM_BYTES);
}

static bool check_progress(int64_t done, size_t count, struct error *err)
{
    return (count && done >= 0 && done <= (int64_t)count) ||
           error_set(err, ERROR_INVALID, "give every step, finished ones too, and done from 0 to their number");
}

void dialogue_serve_plan(struct gate *gate, struct message *request)
{
    AUTO_STRINGS struct strings steps = {0};
    struct error err;
    int64_t done = json_integer(request->json, "done", 0);
    if (!read_items(&steps, request->json, "steps", MAX_STEPS, &err) || !check_progress(done, steps.count, &err)) {
        requests_refuse(gate, &err);
        return;
    }
    cJSON *event = event_new(EVENT_PLAN);
    json_set_integer(event, "call", gate->call.number);
    cJSON *list = json_set(event, "steps", json_new_array());
    for (int64_t i = 0; i < (int64_t)steps.count; i++) {
        cJSON *step = json_set(list, NULL, json_new_object());
        json_set_string(step, "text", steps.items[i]);
        json_set_string(step, "status", i < done ? "completed" : i == done ? "in_progress" : "pending");
    }
    events_emit(gate, event, VIEW(""));
    requests_reply(gate, NULL, NULL, VIEW("The plan is shown."));
}

static bool check_question(struct view text, struct error *err)
{
    return (text.len && text.len <= MAX_QUESTION_BYTES) ||
           error_set(err, ERROR_INVALID, "the question must have 1 to %d bytes", MAX_QUESTION_BYTES);
}

void dialogue_serve_question(struct gate *gate, struct message *request)
{
    AUTO_STRINGS struct strings choices = {0};
    struct error err;
    struct view text = view_trim(view_of(json_text(request->json, "question")));
    if (!check_question(text, &err) || !read_items(&choices, request->json, "choices", MAX_CHOICES, &err)) {
        requests_refuse(gate, &err);
        return;
    }
    cJSON *event = event_new(EVENT_QUESTION);
    json_set_integer(event, "call", gate->call.number);
    json_set_view(event, "text", text);
    json_set_strings(event, "choices", &choices);
    if (!gate_is_headless(gate))
        gate->question = json_copy(event);
    events_emit(gate, event, VIEW(""));
    if (gate_is_headless(gate))
        requests_reply(gate, NULL, NULL,
                       VIEW("Nobody can answer in this run. Take the most cautious reasonable course, and say in your "
                            "answer what you assumed."));
}

void dialogue_respond(struct gate *gate, const cJSON *op)
{
    if (!gate->question || json_integer(op, "call", 0) != gate->call.number) {
        events_notice(gate, "info", "That question no longer waits, so your reply was not sent.");
        return;
    }
    AUTO_STRINGS struct strings choices = {0};
    json_strings(&choices, gate->question, "choices");
    json_free_variable(&gate->question);
    struct view text = view_trim(view_of(json_text(op, "text")));
    uint64_t number = 0;
    if (view_to_number(text, &number) && number >= 1 && number <= choices.count)
        text = view_of(choices.items[number - 1]);
    cJSON *event = event_new(EVENT_RESPONSE);
    json_set_integer(event, "call", gate->call.number);
    json_set_view(event, "text", text);
    events_emit(gate, event, VIEW(""));
    AUTO_FREE char *reply = string_format("The developer replied: %.*s", VIEW_ARGS(text));
    requests_reply(gate, NULL, NULL, view_of(reply));
}

void dialogue_interrupt(struct gate *gate)
{
    if (!gate->question)
        return;
    json_free_variable(&gate->question);
    struct error err;
    error_format(&err, ERROR_INTERRUPTED, "the turn was interrupted before the developer replied");
    requests_refuse(gate, &err);
}

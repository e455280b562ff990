#include "core/gate/context/dialogue.h"

enum { MAX_STEPS = 30, MAX_CHOICES = 9, MAX_ITEM_BYTES = 300, MAX_QUESTION_BYTES = 2000 };

static bool dialogue_read_items(struct strings *items, const cJSON *request, const char *name, size_t most,
                                struct error *err)
{
    json_strings(items, request, name);
    bool fitting = items->count <= most;
    for (size_t i = 0; i < items->count; i++)
        fitting = fitting && *items->items[i] && view_of(items->items[i]).len <= MAX_ITEM_BYTES;
    return fitting ||
           error_set(err, ERROR_INVALID, "give at most %zu %s, each of 1 to %d bytes", most, name, MAX_ITEM_BYTES);
}

static bool dialogue_check_progress(int64_t done, size_t count, struct error *err)
{
    return (count && done >= 0 && done <= (int64_t)count) ||
           error_set(err, ERROR_INVALID, "give every step, finished ones too, and done from 0 to their number");
}

void dialogue_serve_plan(struct request *request)
{
    struct run *run = request_run(request);
    AUTO_STRINGS struct strings steps = {0};
    struct error err;
    int64_t done = json_integer(request_json(request), "done", 0);
    if (!dialogue_read_items(&steps, request_json(request), "steps", MAX_STEPS, &err) ||
        !dialogue_check_progress(done, steps.count, &err)) {
        request_refuse(request, &err);
        return;
    }
    cJSON *event = event_new(EVENT_PLAN);
    json_set_integer(event, "call", request_origin(request).call);
    cJSON *list = json_set(event, "steps", json_new_array());
    for (int64_t i = 0; i < (int64_t)steps.count; i++) {
        cJSON *step = json_set(list, NULL, json_new_object());
        json_set_string(step, "text", steps.items[i]);
        json_set_string(step, "status", i < done ? "completed" : i == done ? "in_progress" : "pending");
    }
    events_emit(run_events(run), event, VIEW(""));
    request_reply(request, NULL, NULL, VIEW("The plan is shown."));
}

static bool dialogue_check_question(struct view text, struct error *err)
{
    return (text.len && text.len <= MAX_QUESTION_BYTES) ||
           error_set(err, ERROR_INVALID, "the question must have 1 to %d bytes", MAX_QUESTION_BYTES);
}

static void dialogue_withdraw_question(struct request *request, void *context)
{
    (void)context;
    struct error err;
    error_format(&err, ERROR_INTERRUPTED, "the turn was interrupted before the developer replied");
    request_refuse(request, &err);
}

void dialogue_serve_question(struct request *request)
{
    struct run *run = request_run(request);
    AUTO_STRINGS struct strings choices = {0};
    struct error err;
    struct view text = view_trim(view_of(json_text(request_json(request), "question")));
    if (!dialogue_check_question(text, &err) ||
        !dialogue_read_items(&choices, request_json(request), "choices", MAX_CHOICES, &err)) {
        request_refuse(request, &err);
        return;
    }
    cJSON *event = event_new(EVENT_QUESTION);
    json_set_integer(event, "call", request_origin(request).call);
    json_set_view(event, "text", text);
    json_set_strings(event, "choices", &choices);
    request_on_interrupt(request, dialogue_withdraw_question, NULL);
    events_emit(run_events(run), event, VIEW(""));
    if (run_is_headless(run))
        request_reply(request, NULL, NULL,
                      VIEW("Nobody can answer in this run. Take the most cautious reasonable course, and say in your "
                           "answer what you assumed."));
}

void dialogue_respond(struct run *run, const cJSON *op)
{
    const struct agent *agent = agents_find(run, op);
    struct request *request = agent ? agent_request(agent) : NULL;
    if (!request || !json_is(request_json(request), "type", "question") ||
        json_integer(op, "call", 0) != request_origin(request).call) {
        events_notice(run_events(run), "info", "That question no longer waits, so your reply was not sent.");
        return;
    }
    AUTO_STRINGS struct strings choices = {0};
    json_strings(&choices, request_json(request), "choices");
    struct view text = view_trim(view_of(json_text(op, "text")));
    uint64_t number = 0;
    if (view_to_number(text, &number) && number >= 1 && number <= choices.count)
        text = view_of(choices.items[number - 1]);
    cJSON *event = event_new(EVENT_RESPONSE);
    json_set_integer(event, "call", request_origin(request).call);
    json_set_view(event, "text", text);
    events_emit(run_events(run), event, VIEW(""));
    AUTO_FREE char *reply = string_format("The developer replied: %.*s", VIEW_ARGS(text));
    request_reply_as(request, NULL, NULL, view_of(reply), CONTENT_OWN);
}

#include "core/gate/context/dialogue.h"

/* The tools keep well below this, and tell the model their own limits. */
#define MAX_WORDS KIB(64)

static void dialogue_withdraw_question(struct request *request, void *context)
{
    (void)context;
    request_refuse(request,
                   &(struct error){ERROR_INTERRUPTED, "the turn was interrupted before the developer replied"});
}

void dialogue_serve(struct request *request)
{
    static const char *const members[] = {"steps", "text", "choices", NULL};
    struct run *run = request_run(request);
    bool asking = json_is(request_json(request), "type", "question");
    AUTO_JSON cJSON *words = NULL;
    if (request_body(request).len > MAX_WORDS || !json_parse_object(&words, request_body(request), NULL)) {
        request_refuse(request, &(struct error){ERROR_INVALID, "that is too long to show"});
        return;
    }
    cJSON *event = event_new(asking ? EVENT_QUESTION : EVENT_PLAN);
    json_set_integer(event, "call", request_origin(request).call);
    json_copy_members(event, words, members);
    request_on_interrupt(request, dialogue_withdraw_question, NULL);
    events_emit(run_events(run), event, VIEW(""));
    if (!asking || run_is_headless(run))
        request_reply(request, NULL, NULL, VIEW(""));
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
    cJSON *event = event_new(EVENT_RESPONSE);
    json_set_integer(event, "call", request_origin(request).call);
    json_set_string(event, "text", json_text(op, "text"));
    events_emit(run_events(run), event, VIEW(""));
    request_reply_as(request, NULL, json_copy(op), VIEW(""), CONTENT_OWN);
}

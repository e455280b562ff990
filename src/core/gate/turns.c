#include "core/gate/turns.h"

#include "core/gate/changes/review.h"
#include "core/gate/changes/rewind.h"
#include "core/gate/changes/undo_steps.h"
#include "core/gate/draft.h"
#include "core/gate/mcp/roster.h"
#include "core/gate/person/records.h"
#include "core/gate/tool_rights.h"

static const struct ending_rule {
    const char *stop_reason;
    enum status status;
} endings[] = {
    {"error", STATUS_ERROR},   {"done", STATUS_DONE},   {"refusal", STATUS_ERROR},     {"policy", STATUS_POLICY},
    {"timeout", STATUS_LIMIT}, {"limit", STATUS_LIMIT}, {"interrupted", STATUS_LIMIT},
};

void turns_configure_agent(struct agent *agent)
{
    const struct run *run = agent_run(agent);
    cJSON *message = message_new("configure");
    json_set_string(message, "api", api_names[run_endpoint(run)->api]);
    json_set_string(message, "provider", run_endpoint(run)->provider);
    AUTO_BUF struct buf origin = {0};
    url_write_origin(&origin, &run_endpoint(run)->url);
    json_set_view(message, "origin", buf_view(&origin));
    json_set_string(message, "model", run_endpoint(run)->model);
    json_set_string(message, "effort", run_endpoint(run)->effort);
    json_set_string(message, "thinking", run_endpoint(run)->thinking);
    if (run_endpoint(run)->max_output > 0)
        json_set_integer(message, "max_output", run_endpoint(run)->max_output);
    if (run_endpoint(run)->context_window > 0)
        json_set_integer(message, "context_window", run_endpoint(run)->context_window);
    json_set_view(message, "workspace", view_of(run_root(run)));
    json_set_view(message, "start", view_of(draft_layout(run_parts(run)->draft)->start));
    json_set_string(message, "session_id", agent_conversation(agent)->id);
    json_set_bool(message, "mcp", cJSON_GetArraySize(json_array(mcp_roster_facts(run), "servers")) > 0);
    json_set(message, "tools_denied", tool_rights_list_denied(run_policy(run)));
    agent_deliver(agent, message, VIEW(""), CONTENT_OWN);
    agent_turn(agent)->outdated = false;
}

void turns_configure(struct run *run)
{
    for (struct agent *agent = run_parts(run)->agents; agent; agent = agent_next(agent))
        turns_configure_agent(agent);
}

void turns_forget(struct agent *agent)
{
    struct run *run = agent_run(agent);
    /* Each part of the journal must hold the content of its own diffs. */
    map_free(&draft_parts(run_parts(run)->draft)->published, NULL);
    if (run_endpoint(run)->model)
        turns_configure_agent(agent);
}

void turns_hold(struct run *run)
{
    for (struct agent *agent = run_parts(run)->agents; agent; agent = agent_next(agent))
        agent_turn(agent)->holds++;
}

void turns_release(struct run *run)
{
    for (struct agent *agent = run_parts(run)->agents; agent; agent = agent_next(agent)) {
        agent_turn(agent)->holds--;
        turns_advance(agent);
    }
}

void turns_queue(struct agent *agent, const char *prompt)
{
    strings_add(&agent_turn(agent)->queue, prompt);
    turns_advance(agent);
}

static cJSON *turns_event(struct agent *agent, enum event_kind kind)
{
    cJSON *event = event_new(kind);
    json_set_integer(event, "agent", agent_number(agent));
    json_set_integer(event, "turn", agent_turn(agent)->number);
    return event;
}

static void turns_begin(struct agent *agent, const char *text, bool compact)
{
    struct turn *turn = agent_turn(agent);
    if (turn->outdated)
        turns_configure_agent(agent);
    turn->number++;
    turn->running = true;
    turn->stopped = NULL;
    turn->model_requests = 0;
    cJSON *event = turns_event(agent, EVENT_TURN_START);
    json_set_string(event, "text", text);
    if (compact)
        json_set_bool(event, "compact", true);
    else if (turn->input.len)
        json_set_integer(event, "input_bytes", (int64_t)turn->input.len);
    events_emit(run_events(agent_run(agent)), event, VIEW(""));
    /* Only now: a resumed conversation knows a turn's undo step by its having begun no earlier than this event. */
    turn->step = undo_start_step(agent_run(agent), text);
}

void turns_compact(struct run *run, const cJSON *op)
{
    struct error err;
    struct agent *agent = agents_find(run, op);
    bool running = agent && agent_turn(agent)->running;
    if (running || !agent || !agent_is_ready(agent) || !run_endpoint(run)->model) {
        error_format(&err, ERROR_USAGE, "%s",
                     running ? "/compact works between turns; wait, or press Esc" : "there is nothing to compact yet");
        events_error(run_events(run), 0, &err);
        return;
    }
    if (agent_turn(agent)->holds) {
        events_notice(run_events(run), "info",
                      "The model's details are still being fetched; try /compact again in a moment.");
        return;
    }
    const char *focus = json_text(op, "argument");
    AUTO_FREE char *text = string_format("/compact%s%s", *focus ? " " : "", focus);
    turns_begin(agent, text, true);
    cJSON *message = message_new("turn");
    json_set_string(message, "compact", focus);
    json_set_string(message, "mode", mode_names[run_mode(run)]);
    agent_deliver(agent, message, VIEW(""), CONTENT_OWN);
}

void turns_serve_queued(struct request *request)
{
    struct agent *agent = request_agent(request);
    struct turn *turn = agent_turn(agent);
    if (turn->queue.count == 0) {
        struct error err;
        error_format(&err, ERROR_NOT_FOUND, "no message is queued");
        request_refuse(request, &err);
        return;
    }
    cJSON *event = turns_event(agent, EVENT_INTERJECTION);
    json_set_string(event, "text", turn->queue.items[0]);
    events_emit(run_events(agent_run(agent)), event, VIEW(""));
    cJSON *reply = json_new_object();
    json_set_string(reply, "text", turn->queue.items[0]);
    string_replace(&turn->prompt, turn->queue.items[0]);
    strings_remove(&turn->queue, 0);
    request_reply_as(request, NULL, reply, VIEW(""), CONTENT_OWN);
}

static void turns_on_head(void *agent, struct message *reply, const struct error *failure)
{
    (void)failure;
    struct turn *turn = agent_turn(agent);
    turn->head_query = NULL;
    turn->news = reply->json;
    turns_advance(agent);
    turn->news = NULL;
}

/* The person may have switched branches since the last turn, so a turn starts only when the tree worker has looked. */
static bool turns_know_head(struct agent *agent)
{
    static const struct order_handlers handlers = {.done = turns_on_head};
    struct turn *turn = agent_turn(agent);
    if (!turn->news && !turn->head_query)
        turn->head_query = worker_query(draft_worker(run_parts(agent_run(agent))->draft), rewind_news_query(agent),
                                        VIEW(""), &handlers, agent);
    return turn->news != NULL;
}

void turns_advance(struct agent *agent)
{
    struct run *run = agent_run(agent);
    struct turn *turn = agent_turn(agent);
    if (turn->running || turn->queue.count == 0 || !agent_is_ready(agent) || run_stop_reason(run) || turn->holds ||
        !turns_know_head(agent))
        return;
    turns_begin(agent, turn->queue.items[0], false);

    cJSON *message = message_new("turn");
    json_set_string(message, "text", turn->queue.items[0]);
    json_set_string(message, "mode", mode_names[run_mode(run)]);
    if (run_options(run)->command != COMMAND_DEMO)
        records_tell(run, records_query(agent, "turn"), view_of(json_text(undo_steps_find(run, turn->step), "label")));
    string_replace(&turn->prompt, turn->queue.items[0]);
    rewind_start_turn(agent, message, turn->news);
    agent_deliver(agent, message, buf_view(&turn->input), CONTENT_OWN);
    buf_free(&turn->input);
    strings_remove(&turn->queue, 0);
}

void turns_interrupt(struct agent *agent, const char *stop_reason)
{
    struct run *run = agent_run(agent);
    struct turn *turn = agent_turn(agent);
    if (turn->queue.count > 0 && !run_stop_reason(run))
        events_notice(run_events(run), "info", "%zu queued %s not sent.", turn->queue.count,
                      turn->queue.count == 1 ? "message was" : "messages were");
    strings_free(&turn->queue);
    agent_interrupt(agent, stop_reason);
    actions_interrupt(run_actions(run), agent_number(agent));
}

static void turns_record_end(struct agent *agent, const char *stop_reason)
{
    agent_turn(agent)->running = false;
    string_replace(&agent_turn(agent)->prompt, NULL);
    cJSON *event = turns_event(agent, EVENT_TURN_END);
    json_set_string(event, "stop_reason", stop_reason);
    json_set_integer(event, "delivered_bytes", (int64_t)agent_delivered(agent));
    events_emit(run_events(agent_run(agent)), event, VIEW(""));
}

static const struct ending_rule *turns_ending_for(const char *stop_reason)
{
    for (size_t i = 0; i < COUNT_OF(endings); i++)
        if (string_equal(stop_reason, endings[i].stop_reason))
            return &endings[i];
    return &endings[0];
}

void turns_finish(struct agent *agent, const cJSON *done)
{
    struct run *run = agent_run(agent);
    const struct error *want = actions_want(run_actions(run));
    const char *stopped = agent_turn(agent)->stopped;
    const struct ending_rule *ending = turns_ending_for(stopped ? stopped : json_text(done, "stop_reason"));
    struct error failure;
    bool failed = !stopped && json_string(done, "message") && !message_get_error(done, &failure);
    if (failed && error_status(&failure) == STATUS_POLICY)
        ending = turns_ending_for("policy");
    if (string_equal(stopped, "limit") && run_is_headless(run)) {
        failure = agent_turn(agent)->limit;
        failed = true;
    }
    run_set_output(run, json_text(done, "output"));

    if (failed && !run_is_headless(run))
        events_error(run_events(run), 0, &failure);
    turns_record_end(agent, ending->stop_reason);
    if (!run_is_headless(run))
        turns_advance(agent);
    else if (ending->status == STATUS_DONE && want)
        run_end(run, "policy", STATUS_POLICY, want);
    else
        review_end_run(run, ending->stop_reason, (int)ending->status, failed ? &failure : NULL);
}

void turns_abandon(struct agent *agent)
{
    if (agent_turn(agent)->running)
        turns_record_end(agent, agent_turn(agent)->stopped ? agent_turn(agent)->stopped : "error");
}

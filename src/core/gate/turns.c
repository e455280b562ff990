#include "core/gate/turns.h"

#include "core/gate/action.h"
#include "core/gate/commands/jobs.h"
#include "core/gate/context/dialogue.h"
#include "core/gate/context/input.h"
#include "core/gate/events.h"
#include "core/gate/mcp/roster.h"
#include "core/gate/model/model.h"
#include "core/gate/requests.h"
#include "core/gate/undo/undo_rewind.h"

static const struct ending_rule {
    const char *stop_reason;
    enum status status;
} endings[] = {
    {"error", STATUS_ERROR},   {"done", STATUS_DONE},   {"refusal", STATUS_ERROR},     {"policy", STATUS_POLICY},
    {"timeout", STATUS_LIMIT}, {"limit", STATUS_LIMIT}, {"interrupted", STATUS_LIMIT},
};

void turns_configure(struct gate *gate)
{
    AUTO_JSON cJSON *message = message_new("configure");
    json_set_string(message, "api", api_names[gate->endpoint.api]);
    json_set_string(message, "provider", gate->endpoint.provider);
    AUTO_BUF struct buf origin = {0};
    url_write_origin(&origin, &gate->endpoint.url);
    json_set_view(message, "origin", buf_view(&origin));
    json_set_string(message, "model", gate->endpoint.model);
    json_set_string(message, "effort", gate->endpoint.effort);
    json_set_string(message, "thinking", gate->endpoint.thinking);
    if (gate->endpoint.max_output > 0)
        json_set_integer(message, "max_output", gate->endpoint.max_output);
    if (gate->endpoint.context_window > 0)
        json_set_integer(message, "context_window", gate->endpoint.context_window);
    json_set_view(message, "workspace", view_of(gate->layout->roots[0].path));
    json_set_view(message, "start", view_of(gate->layout->start));
    json_set_string(message, "session_id", gate->session_id);
    json_set_bool(message, "mcp", gate->mcp_servers.count > 0);
    cJSON *denied = json_set(message, "tools_denied", json_new_array());
    requests_list_denied_tools(gate, denied);
    peer_send(&gate->agent, message, VIEW(""));
}

void turns_queue(struct gate *gate, const char *prompt)
{
    strings_add(&gate->turn.queue, prompt);
    turns_advance(gate);
}

/* Returns the `turn_start` for the caller to emit. */
static cJSON *begin_turn(struct turn *turn, const char *text)
{
    turn->running = true;
    turn->stopped = NULL;
    turn->model_requests = 0;
    cJSON *event = event_new(EVENT_TURN_START);
    json_set_integer(event, "turn", ++turn->number);
    json_set_string(event, "text", text);
    return event;
}

void turns_compact(struct gate *gate, const cJSON *op)
{
    struct error err;
    if (gate->turn.running || !gate->agent.ready || !gate->endpoint.model) {
        error_format(&err, ERROR_USAGE, "%s",
                     gate->turn.running ? "/compact works between turns; wait, or press Esc"
                                        : "there is nothing to compact yet");
        events_error(gate, 0, &err);
        return;
    }
    if (!models_admit_turn(gate)) {
        events_notice(gate, "info", "The model's details are still being fetched; try /compact again in a moment.");
        return;
    }
    const char *focus = json_text(op, "argument");
    AUTO_FREE char *text = string_format("/compact%s%s", *focus ? " " : "", focus);
    cJSON *event = begin_turn(&gate->turn, text);
    json_set_bool(event, "compact", true);
    events_emit(gate, event, VIEW(""));
    AUTO_JSON cJSON *message = message_new("turn");
    json_set_string(message, "compact", focus);
    json_set_string(message, "mode", mode_names[gate->mode]);
    peer_send(&gate->agent, message, VIEW(""));
}

void turns_serve_queued(struct gate *gate)
{
    struct turn *turn = &gate->turn;
    if (turn->queue.count == 0) {
        struct error err;
        error_format(&err, ERROR_NOT_FOUND, "no message is queued");
        requests_refuse(gate, &err);
        return;
    }
    cJSON *event = event_new(EVENT_INTERJECTION);
    json_set_integer(event, "turn", turn->number);
    json_set_string(event, "text", turn->queue.items[0]);
    events_emit(gate, event, VIEW(""));
    cJSON *reply = json_new_object();
    json_set_string(reply, "text", turn->queue.items[0]);
    instructions_add_news(gate, reply, turn->queue.items[0]);
    strings_remove(&turn->queue, 0);
    requests_reply(gate, NULL, reply, VIEW(""));
}

void turns_advance(struct gate *gate)
{
    struct turn *turn = &gate->turn;
    if (turn->running || turn->queue.count == 0 || !gate->agent.ready || gate->stop_reason || !models_admit_turn(gate))
        return;
    cJSON *event = begin_turn(turn, turn->queue.items[0]);
    input_describe(gate, event);
    events_emit(gate, event, VIEW(""));

    AUTO_JSON cJSON *message = message_new("turn");
    json_set_string(message, "text", turn->queue.items[0]);
    json_set_string(message, "mode", mode_names[gate->mode]);
    rewind_start_turn(gate, message);
    jobs_add_news(gate, message);
    instructions_add_news(gate, message, json_text(message, "text"));
    peer_send(&gate->agent, message, VIEW(""));
    strings_remove(&turn->queue, 0);
}

void turns_interrupt(struct gate *gate, const char *stop_reason)
{
    struct turn *turn = &gate->turn;
    if (turn->queue.count > 0 && !gate->stop_reason)
        events_notice(gate, "info", "%zu queued %s not sent.", turn->queue.count,
                      turn->queue.count == 1 ? "message was" : "messages were");
    strings_free(&turn->queue);
    if (turn->running && !turn->stopped) {
        turn->stopped = stop_reason;
        AUTO_JSON cJSON *message = message_new("interrupt");
        peer_send(&gate->agent, message, VIEW(""));
    }
    actions_stop(gate);
    model_pass_on(gate);
    jobs_interrupt(gate);
    mcp_roster_interrupt(gate);
    dialogue_interrupt(gate);
}

static void record_end(struct gate *gate, const char *stop_reason)
{
    gate->turn.running = false;
    cJSON *event = event_new(EVENT_TURN_END);
    json_set_integer(event, "turn", gate->turn.number);
    json_set_string(event, "stop_reason", stop_reason);
    events_emit(gate, event, VIEW(""));
}

static const struct ending_rule *ending_for(const char *stop_reason)
{
    for (size_t i = 0; i < COUNT_OF(endings); i++)
        if (string_equal(stop_reason, endings[i].stop_reason))
            return &endings[i];
    return &endings[0];
}

void turns_finish(struct gate *gate, const cJSON *done)
{
    const char *stopped = gate->turn.stopped;
    const struct ending_rule *ending = ending_for(stopped ? stopped : json_text(done, "stop_reason"));
    struct error failure;
    bool failed = !stopped && json_string(done, "message") && !message_get_error(done, &failure);
    if (failed && error_status(&failure) == STATUS_POLICY)
        ending = ending_for("policy");
    if (string_equal(stopped, "limit") && gate_is_headless(gate)) {
        failure = gate->budget.refusal;
        failed = true;
    }
    string_replace(&gate->tally.output, json_text(done, "output"));

    if (failed && !gate_is_headless(gate))
        events_error(gate, 0, &failure);
    record_end(gate, ending->stop_reason);
    if (!gate_is_headless(gate))
        turns_advance(gate);
    else if (ending->status == STATUS_DONE && gate->tally.wanting)
        gate_end(gate, "policy", STATUS_POLICY, &gate->tally.want);
    else
        gate_end(gate, ending->stop_reason, (int)ending->status, failed ? &failure : NULL);
}

void turns_abandon(struct gate *gate)
{
    if (gate->turn.running)
        record_end(gate, gate->turn.stopped ? gate->turn.stopped : "error");
}

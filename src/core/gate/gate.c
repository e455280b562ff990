#include "core/gate/gate.h"

#include "core/gate/commands/jobs.h"
#include "core/gate/events.h"
#include "core/gate/mcp/roster.h"
#include "core/gate/model/spending.h"
#include "core/gate/network/publication.h"
#include "core/gate/ops.h"
#include "core/gate/person/typing.h"
#include "core/gate/posture/boundaries.h"
#include "core/gate/requests.h"
#include "core/gate/sinks/sinks.h"
#include "core/gate/startup.h"
#include "core/gate/turns.h"

#include <signal.h>
#include <sys/socket.h>
#include <sys/wait.h>

/* How long a ui may take to write out its last events, once a signal or the time limit has asked for the end. */
enum { LAST_WORDS_MS = 2000 };

/* The probes that feed the Boundaries pane leave the processors to the prompt first. No command waits for this. */
enum { FIRST_PROBE_MS = 30 };

struct lifetime {
    struct gate *gate;
    bool ui_running;
    struct watch *impatience;
};

void gate_end(struct gate *gate, const char *stop_reason, int status, const struct error *failure)
{
    if (gate->stop_reason)
        return;
    gate->stop_reason = stop_reason;
    gate->outcome.status = status;
    gate->failed = failure != NULL;
    if (failure)
        gate->outcome.failure = *failure;
}

void gate_fail(struct gate *gate, const struct error *failure)
{
    /* Only the run's own time limit comes here; an endpoint that times out ends its turn as an error. */
    enum status status = failure->kind == ERROR_TIMEOUT ? STATUS_LIMIT : error_status(failure);
    const char *stop_reason = status == STATUS_POLICY ? "policy" : "error";
    if (status == STATUS_LIMIT)
        stop_reason = error_kind_name(failure->kind);
    gate_end(gate, stop_reason, (int)status, failure);
}

static void on_impatience(void *context, int detail)
{
    (void)detail;
    const struct lifetime *lifetime = context;
    if (lifetime->ui_running)
        kill(lifetime->gate->parts->ui.pid, SIGKILL);
}

static void end_soon(struct lifetime *lifetime, const struct error *why)
{
    gate_fail(lifetime->gate, why);
    if (!lifetime->impatience)
        lifetime->impatience = loop_timer(lifetime->gate->loop, LAST_WORDS_MS, on_impatience, lifetime);
}

static void on_signal(void *context, int number)
{
    const struct lifetime *lifetime = context;
    /* An open editor has the terminal, so its keys are meant for that. */
    if (editor_has_terminal(&lifetime->gate->editor) && (number == SIGINT || number == SIGQUIT))
        return;
    struct error err;
    error_format(&err, ERROR_INTERRUPTED, "interrupted by signal %d", number);
    end_soon(context, &err);
}

static void on_time_limit(void *context, int detail)
{
    (void)detail;
    struct lifetime *lifetime = context;
    struct error err;
    error_format(&err, ERROR_TIMEOUT, "stopped after %lld s; raise --timeout to allow longer",
                 (long long)lifetime->gate->options->timeout_s);
    if (!lifetime->gate->stop_reason)
        end_soon(lifetime, &err);
}

static void on_policy_time_limit(void *context, int detail)
{
    (void)detail;
    struct lifetime *lifetime = context;
    if (lifetime->gate->stop_reason)
        return;
    struct error err;
    budget_time_out(lifetime->gate, &err);
    end_soon(lifetime, &err);
}

static void on_first_probe(void *context, int detail)
{
    (void)detail;
    struct gate *gate = context;
    if (!gate->stop_reason && gate->probing.state == PROBES_UNTRIED)
        boundaries_probe(gate);
}

static void on_ui_exit(void *context, int status)
{
    struct lifetime *lifetime = context;
    lifetime->ui_running = false;
    lifetime->gate->outcome.ui_lost = !WIFEXITED(status) || WEXITSTATUS(status) != 0;
}

static void record_result(struct gate *gate)
{
    if (gate->failed)
        events_error(gate, 0, &gate->outcome.failure);
    cJSON *event = event_new(EVENT_RESULT);
    json_set_bool(event, "ok", gate->outcome.status == STATUS_DONE);
    json_set_integer(event, "exit_status", gate->outcome.status);
    json_set_string(event, "stop_reason", gate->stop_reason);
    json_set_view(event, "output", view_of(gate->tally.output));
    json_set_view(event, "run_id", view_of(gate->run_id));
    json_set_view(event, "session_id", view_of(gate->session_id));
    json_set_integer(event, "tool_calls", gate->tally.tool_calls);
    json_set_integer(event, "denied", gate->tally.denied);
    spending_describe(gate, json_set(event, "usage", json_new_object()));
    json_set_string(event, "policy_hash", gate->policy ? policy_hash(gate->policy).hex : "");
    json_set_string(event, "audit_head", "");
    if (gate->failed)
        message_set_error(json_set(event, "error", json_new_object()), &gate->outcome.failure);
    events_emit(gate, event, VIEW(""));
}

/* Stops what is under way and records how each thing ended. The agent hears no more, so nothing new begins. */
static void wind_down(struct gate *gate)
{
    peer_close(&gate->agent);
    turns_interrupt(gate, string_equal(gate->stop_reason, "done") ? "interrupted" : gate->stop_reason);
    typing_close(gate);
    mcp_roster_close(gate);
    while (gate->actions)
        loop_turn(gate->loop);
    jobs_free(gate);
    turns_abandon(gate);
    record_result(gate);
}

static void take_leave(struct lifetime *lifetime)
{
    struct gate *gate = lifetime->gate;
    gate->outcome.unreported = gate->failed && !gate->ui.watch;
    while (peer_backlog(&gate->ui) > 0)
        loop_turn(gate->loop);
    /* Closing with ops unread would reset the socket, and the ui could lose its last events. */
    if (gate->ui.watch)
        shutdown(gate->ui.fd, SHUT_WR);
    while (lifetime->ui_running)
        loop_turn(gate->loop);
    peer_close(&gate->ui);
    gate->outcome.unreported = gate->outcome.unreported || (gate->failed && gate->outcome.ui_lost);
    /* A client that failed at the last may not have delivered the answer. */
    if (gate->outcome.ui_lost && gate->outcome.status == STATUS_DONE)
        gate->outcome.status = STATUS_ERROR;
    child_end(&gate->parts->agent);
}

struct gate_outcome gate_run(const struct gate_parts *parts)
{
    static const int ending_signals[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};
    struct gate gate = {.parts = parts, .options = parts->options, .scratch_lock = -1};
    struct lifetime lifetime = {.gate = &gate, .ui_running = true};
    struct error err;
    if (!loop_open(&gate.loop, &err))
        return (struct gate_outcome){.status = STATUS_ERROR, .unreported = true, .failure = err};
    for (size_t i = 0; i < COUNT_OF(ending_signals); i++)
        loop_signal(gate.loop, ending_signals[i], on_signal, &lifetime);
    loop_child(gate.loop, parts->ui.pid, on_ui_exit, &lifetime);
    if (gate.options->timeout_s > 0)
        loop_timer(gate.loop, gate.options->timeout_s * 1000, on_time_limit, &lifetime);
    peer_open(&gate.ui, &gate, gate.loop, parts->ui.fd, &ops_channel);
    if (parts->agent.pid)
        peer_open(&gate.agent, &gate, gate.loop, parts->agent.fd, &requests_channel);

    if (!startup_open(&gate, &err))
        gate_fail(&gate, &err);
    else if (!gate_is_headless(&gate))
        loop_timer(gate.loop, FIRST_PROBE_MS, on_first_probe, &gate);
    if (!gate.stop_reason)
        publication_start_standing(&gate);
    if (!gate.stop_reason)
        models_start(&gate);
    if (!gate.stop_reason && options_need_model(gate.options))
        mcp_roster_open(&gate);
    if (!gate.stop_reason && budget_time_ms(&gate) > 0)
        loop_timer(gate.loop, budget_time_ms(&gate), on_policy_time_limit, &lifetime);
    while (!gate.stop_reason)
        loop_turn(gate.loop);

    wind_down(&gate);
    take_leave(&lifetime);
    sinks_close(&gate);
    startup_close(&gate);
    loop_close(gate.loop);
    return gate.outcome;
}

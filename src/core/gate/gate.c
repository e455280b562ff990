#include "core/gate/gate.h"

#include "core/gate/commands/jobs.h"
#include "core/gate/commands/launcher.h"
#include "core/gate/draft.h"
#include "core/gate/mcp/roster.h"
#include "core/gate/model/models.h"
#include "core/gate/network/publication.h"
#include "core/gate/ops.h"
#include "core/gate/person/conversation.h"
#include "core/gate/person/editor.h"
#include "core/gate/person/records.h"
#include "core/gate/person/resume.h"
#include "core/gate/posture/boundaries.h"
#include "core/gate/posture/inquiry.h"
#include "core/gate/requests.h"
#include "core/gate/settings.h"
#include "core/gate/sinks/sinks.h"
#include "core/gate/startup.h"
#include "core/gate/state.h"
#include "core/gate/terms.h"
#include "core/gate/turns.h"

#include <signal.h>
#include <sys/wait.h>

/* How long a ui may take to write out its last events, once a signal or the time limit has asked for the end. */
enum { LAST_WORDS_MS = 2000 };

/* The probes that feed the Boundaries pane leave the processors to the prompt first. No command waits for this. */
enum { FIRST_PROBE_MS = 30 };

struct lifetime {
    struct run *run;
    bool ui_running;
    struct watch *impatience;
};

static void on_impatience(void *context, int detail)
{
    (void)detail;
    const struct lifetime *lifetime = context;
    if (lifetime->ui_running)
        kill(lifetime->run->parts->ui.pid, SIGKILL);
}

static void end_soon(struct lifetime *lifetime, const struct error *why)
{
    run_fail(lifetime->run, why);
    if (!lifetime->impatience)
        lifetime->impatience = loop_timer(lifetime->run->loop, LAST_WORDS_MS, on_impatience, lifetime);
}

static void on_signal(void *context, int number)
{
    const struct lifetime *lifetime = context;
    /* An open editor has the terminal, so its keys are meant for that. */
    if (editor_has_terminal(lifetime->run) && (number == SIGINT || number == SIGQUIT))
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
                 (long long)lifetime->run->options->timeout_s);
    if (!lifetime->run->stop_reason)
        end_soon(lifetime, &err);
}

static void on_policy_time_limit(void *context, int detail)
{
    (void)detail;
    struct lifetime *lifetime = context;
    if (lifetime->run->stop_reason)
        return;
    struct error err;
    budget_time_out(lifetime->run->budget, &err);
    end_soon(lifetime, &err);
}

static void on_first_probe(void *context, int detail)
{
    (void)detail;
    struct run *run = context;
    if (!run->stop_reason)
        boundaries_complete(run);
}

static void on_ui_exit(void *context, int status)
{
    struct lifetime *lifetime = context;
    lifetime->ui_running = false;
    lifetime->run->outcome.ui_lost = !WIFEXITED(status) || WEXITSTATUS(status) != 0;
}

static void record_result(struct run *run)
{
    if (run->failed)
        events_error(run_events(run), 0, &run->outcome.failure);
    cJSON *event = event_new(EVENT_RESULT);
    json_set_bool(event, "ok", run->outcome.status == STATUS_DONE);
    json_set_integer(event, "exit_status", run->outcome.status);
    json_set_string(event, "stop_reason", run->stop_reason);
    json_set_view(event, "output", view_of(run->output));
    json_set_view(event, "run_id", view_of(run->run_id));
    json_set_view(event, "session_id", view_of(conversations_first_id(run)));
    json_set_integer(event, "denied", events_denials(run->events));
    budget_describe(run->budget, event);
    json_set_string(event, "policy_hash", run->policy ? policy_hash(run->policy).hex : "");
    json_set_string(event, "audit_head", "");
    if (run->failed)
        message_set_error(json_set(event, "error", json_new_object()), &run->outcome.failure);
    events_emit(run_events(run), event, VIEW(""));
}

/* Stops what is under way and records how each thing ended. The agent hears no more, so nothing new begins. */
static void wind_down(struct run *run)
{
    for (struct agent *agent = run_parts(run)->agents; agent; agent = agent_next(agent)) {
        agent_hang_up(agent);
        turns_interrupt(agent, string_equal(run->stop_reason, "done") ? "interrupted" : run->stop_reason);
    }
    actions_stop_all(run->actions);
    editor_close(run);
    resume_close(run);
    mcp_roster_close(run);
    while (actions_first(run->actions))
        loop_turn(run->loop);
    jobs_free(run);
    models_close(run);
    records_close(run);
    for (struct agent *agent = run_parts(run)->agents; agent; agent = agent_next(agent))
        turns_abandon(agent);
    record_result(run);
}

static void take_leave(struct lifetime *lifetime)
{
    struct run *run = lifetime->run;
    run->outcome.unreported = run->failed && !run_client(run);
    /* Closing with ops unread would reset the socket, and the ui could lose its last events. */
    peer_finish_sending(run_client(run));
    while (lifetime->ui_running)
        loop_turn(run->loop);
    run->outcome.unreported = run->outcome.unreported || (run->failed && run->outcome.ui_lost);
    /* A client that failed at the last may not have delivered the answer. */
    if (run->outcome.ui_lost && run->outcome.status == STATUS_DONE)
        run->outcome.status = STATUS_ERROR;
    agents_close(run);
}

struct gate_outcome gate_run(const struct gate_parts *parts)
{
    static const int ending_signals[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};
    struct run run = {.parts = parts, .options = parts->options};
    struct lifetime lifetime = {.run = &run, .ui_running = parts->ui.pid > 0};
    struct error err;
    if (!loop_open(&run.loop, &err))
        return (struct gate_outcome){.status = STATUS_ERROR, .unreported = true, .failure = err};
    for (size_t i = 0; i < COUNT_OF(ending_signals); i++)
        loop_signal(run.loop, ending_signals[i], on_signal, &lifetime);
    if (lifetime.ui_running)
        loop_child(run.loop, parts->ui.pid, on_ui_exit, &lifetime);
    if (run.options->timeout_s > 0)
        loop_timer(run.loop, run.options->timeout_s * 1000, on_time_limit, &lifetime);
    startup_begin(&run);
    client_open(&run, parts->ui.fd, &ops_person, NULL);
    for (size_t i = 0; i < parts->agent_count; i++)
        agent_open(&run, &parts->agents[i], &requests_channel);

    /* Start-up turns the loop while it waits for a worker, and neither child may be served before it is over. */
    loop_hold(run.loop, true);
    bool opened = startup_open(&run, &err);
    loop_hold(run.loop, false);
    if (!opened)
        run_fail(&run, &err);
    else if (!run_is_headless(&run))
        loop_timer(run.loop, FIRST_PROBE_MS, on_first_probe, &run);
    /* What follows tells the person things that belong after a resumed conversation, and comes before any op. */
    clients_hold(&run);
    while (!run.stop_reason && run.owners.resumption)
        loop_turn(run.loop);
    if (!run.stop_reason)
        publication_start_standing(&run);
    if (!run.stop_reason)
        models_start(&run);
    if (!run.stop_reason && (options_need_model(run.options) || run.options->probe_port))
        mcp_roster_open(&run);
    if (!run.stop_reason && budget_time_ms(run.budget) > 0)
        loop_timer(run.loop, budget_time_ms(run.budget), on_policy_time_limit, &lifetime);
    clients_release(&run);
    while (!run.stop_reason)
        loop_turn(run.loop);

    wind_down(&run);
    take_leave(&lifetime);
    sinks_close(&run);
    startup_close(&run);
    loop_close(run.loop);
    return run.outcome;
}

static bool gate_choose_mode(struct run *run, struct error *err)
{
    struct ruling why;
    run->mode = settings_first_mode(run);
    return terms_permit_mode(run, run->mode, &why) ||
           error_set(err, ERROR_DENIED, "the %s policy does not permit %s mode (%s)", why.layer, mode_names[run->mode],
                     why.rule);
}

static bool gate_inquire(cJSON *answer, struct run *run, struct error *err)
{
    if (run->options->command == COMMAND_POLICY_EXPLAIN)
        return startup_load(run, err) && gate_choose_mode(run, err) && inquiry_explain(answer, run, err);
    /* One file is checked by itself, even if another layer is broken. */
    if (run->options->command == COMMAND_POLICY_CHECK)
        return run->options->operands.count || startup_load(run, err);
    return startup_open_for_probes(run, err) && inquiry_trust(answer, run, err);
}

bool gate_answer(struct message *answer, const struct gate_parts *parts, struct error *err)
{
    struct run run = {.parts = parts, .options = parts->options};
    if (!loop_open(&run.loop, err))
        return false;
    startup_begin(&run);
    bool answered = gate_inquire(answer->json, &run, err);
    json_set_string(answer->json, "tier", sandbox_tier_names[tier_of(&run, NULL)]);
    if (answered && run.owners.draft)
        buf_format(&answer->body, "%s%c%s", run_root(&run), '\0', draft_layout(run.owners.draft)->start);
    startup_close(&run);
    loop_close(run.loop);
    return answered;
}

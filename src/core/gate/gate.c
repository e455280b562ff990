#include "core/gate/gate.h"

#include "core/gate/changes/review.h"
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
#include "core/gate/posture/boundaries.h"
#include "core/gate/posture/inquiry.h"
#include "core/gate/requests.h"
#include "core/gate/settings.h"
#include "core/gate/sinks/sinks.h"
#include "core/gate/startup.h"
#include "core/gate/store.h"
#include "core/gate/terms.h"
#include "core/gate/turns.h"
#include "core/gate/worker.h"

#include <signal.h>
#include <sys/wait.h>

/* How long a ui may take to write out its last events, once a signal or the time limit has asked for the end. */
enum { LAST_WORDS_MS = 2000 };

/* The probes that feed the Boundaries pane leave the processors to the prompt first. No command waits for this. */
enum { FIRST_PROBE_MS = 30 };

enum { CONTINUE_WORKERS_MS = 1000 };

struct lifetime {
    struct run *run;
    pid_t ui;
    bool ui_running;
    bool ui_lost;
    struct watch *impatience;
    struct watch *continuing;
};

static void gate_on_impatience(void *context, int detail)
{
    (void)detail;
    const struct lifetime *lifetime = context;
    if (lifetime->ui_running)
        kill(lifetime->ui, SIGKILL);
}

static void gate_keep_workers_going(struct lifetime *lifetime);

static void gate_on_continue_due(void *context, int detail)
{
    (void)detail;
    struct lifetime *lifetime = context;
    const struct worker *worker;
    for (size_t i = 0; (worker = worker_running(run_loop(lifetime->run), i)); i++)
        worker_continue(worker);
    lifetime->continuing = NULL;
    gate_keep_workers_going(lifetime);
}

/* The end of a run waits for workers, and must not kill one that is landing changes. So none may stay stopped. */
static void gate_keep_workers_going(struct lifetime *lifetime)
{
    if (!lifetime->continuing)
        lifetime->continuing = loop_timer(run_loop(lifetime->run), CONTINUE_WORKERS_MS, gate_on_continue_due, lifetime);
}

static void gate_end_soon(struct lifetime *lifetime, const struct error *why)
{
    run_fail(lifetime->run, why);
    gate_keep_workers_going(lifetime);
    if (!lifetime->impatience)
        lifetime->impatience = loop_timer(run_loop(lifetime->run), LAST_WORDS_MS, gate_on_impatience, lifetime);
}

static void gate_on_signal(void *context, int number)
{
    const struct lifetime *lifetime = context;
    /* An open editor has the terminal, so its keys are meant for that. */
    if (editor_has_terminal(lifetime->run) && (number == SIGINT || number == SIGQUIT))
        return;
    struct error err;
    error_format(&err, ERROR_INTERRUPTED, "interrupted by signal %d", number);
    gate_end_soon(context, &err);
}

static void gate_on_time_limit(void *context, int detail)
{
    (void)detail;
    struct lifetime *lifetime = context;
    struct error err;
    error_format(&err, ERROR_TIMEOUT, "stopped after %lld s; raise --timeout to allow longer",
                 (long long)run_options(lifetime->run)->timeout_s);
    if (!run_stop_reason(lifetime->run))
        gate_end_soon(lifetime, &err);
}

static void gate_on_policy_time_limit(void *context, int detail)
{
    (void)detail;
    struct lifetime *lifetime = context;
    if (run_stop_reason(lifetime->run))
        return;
    struct error err;
    budget_time_out(run_budget(lifetime->run), &err);
    gate_end_soon(lifetime, &err);
}

static void gate_on_first_probe(void *context, int detail)
{
    (void)detail;
    struct run *run = context;
    if (!run_stop_reason(run))
        boundaries_complete(run);
}

static void gate_on_ui_exit(void *context, int status)
{
    struct lifetime *lifetime = context;
    lifetime->ui_running = false;
    lifetime->ui_lost = !WIFEXITED(status) || WEXITSTATUS(status) != 0;
}

static void gate_record_result(struct run *run)
{
    const struct run_outcome *outcome = run_outcome(run);
    bool failed = outcome->failure.message[0];
    if (failed)
        events_error(run_events(run), 0, &outcome->failure);
    cJSON *event = event_new(EVENT_RESULT);
    json_set_bool(event, "ok", outcome->status == STATUS_DONE);
    json_set_integer(event, "exit_status", outcome->status);
    json_set_string(event, "stop_reason", run_stop_reason(run));
    json_set_view(event, "output", view_of(outcome->output));
    json_set_view(event, "run_id", view_of(run_id(run)));
    json_set_view(event, "session_id", view_of(conversations_first_id(run)));
    review_describe(run, event);
    json_set_integer(event, "denied", events_denials(run_events(run)));
    budget_describe(run_budget(run), event);
    json_set_string(event, "policy_hash", run_policy(run) ? policy_hash(run_policy(run)).hex : "");
    json_set_string(event, "audit_head", "");
    if (failed)
        message_set_error(json_set(event, "error", json_new_object()), &outcome->failure);
    events_emit(run_events(run), event, VIEW(""));
}

/* Stops what is under way and records how each thing ended. The agent hears no more, so nothing new begins. */
static void gate_wind_down(struct run *run)
{
    for (struct agent *agent = run_parts(run)->agents; agent; agent = agent_next(agent)) {
        agent_hang_up(agent);
        turns_interrupt(agent, string_equal(run_stop_reason(run), "done") ? "interrupted" : run_stop_reason(run));
    }
    actions_stop_all(run_actions(run));
    editor_close(run);
    mcp_roster_close(run);
    while (actions_first(run_actions(run)))
        loop_turn(run_loop(run));
    jobs_free(run);
    store_close(run);
    models_close(run);
    conversations_continue(run);
    records_close(run);
    for (struct agent *agent = run_parts(run)->agents; agent; agent = agent_next(agent))
        turns_abandon(agent);
    gate_record_result(run);
}

static struct gate_outcome gate_take_leave(struct lifetime *lifetime)
{
    struct run *run = lifetime->run;
    bool heard = run_client(run) != NULL;
    /* Closing with ops unread would reset the socket, and the ui could lose its last events. */
    peer_finish_sending(run_client(run));
    while (lifetime->ui_running)
        loop_turn(run_loop(run));
    agents_close(run);
    const struct run_outcome *ending = run_outcome(run);
    /* A client that failed at the last may not have delivered the answer. */
    bool undelivered = lifetime->ui_lost && ending->status == STATUS_DONE;
    return (struct gate_outcome){.status = undelivered ? STATUS_ERROR : ending->status,
                                 .wants_demo = ending->wants_demo,
                                 .ui_lost = lifetime->ui_lost,
                                 .unreported = ending->failure.message[0] && (!heard || lifetime->ui_lost),
                                 .failure = ending->failure};
}

struct gate_outcome gate_run(const struct gate_parts *parts)
{
    static const int ending_signals[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};
    struct loop *loop = NULL;
    struct lifetime lifetime = {.ui = parts->ui.pid, .ui_running = parts->ui.pid > 0};
    struct error err;
    if (!loop_open(&loop, &err))
        return (struct gate_outcome){.status = STATUS_ERROR, .unreported = true, .failure = err};
    for (size_t i = 0; i < COUNT_OF(ending_signals); i++)
        loop_signal(loop, ending_signals[i], gate_on_signal, &lifetime);
    if (lifetime.ui_running)
        loop_child(loop, parts->ui.pid, gate_on_ui_exit, &lifetime);
    if (parts->options->timeout_s > 0)
        loop_timer(loop, parts->options->timeout_s * 1000, gate_on_time_limit, &lifetime);
    struct run *run = lifetime.run = startup_new(parts->options, parts->arguments, loop);
    client_open(run, parts->ui.fd, &ops_person, NULL);
    for (size_t i = 0; i < parts->agent_count; i++)
        agent_open(run, &parts->agents[i], &requests_channel);

    /* Start-up turns the loop while it waits for a worker, and neither child may be served before it is over. */
    loop_hold(loop, true);
    bool opened = startup_open(run, &err);
    loop_hold(loop, false);
    if (!opened)
        run_fail(run, &err);
    /* What follows tells the person things that belong after a resumed conversation, and comes before any op. */
    clients_hold(run);
    while (!run_stop_reason(run) && run_parts(run)->switching)
        loop_turn(loop);
    if (!run_stop_reason(run))
        review_salvage(run);
    if (!run_stop_reason(run) && !run_is_headless(run))
        loop_timer(loop, FIRST_PROBE_MS, gate_on_first_probe, run);
    if (!run_stop_reason(run))
        publication_start_standing(run);
    if (!run_stop_reason(run))
        models_start(run);
    if (!run_stop_reason(run) && (options_need_model(parts->options) || parts->options->probe_port))
        mcp_roster_open(run);
    if (!run_stop_reason(run) && budget_time_ms(run_budget(run)) > 0)
        loop_timer(loop, budget_time_ms(run_budget(run)), gate_on_policy_time_limit, &lifetime);
    store_release(run);
    clients_release(run);
    while (!run_stop_reason(run)) {
        loop_turn(loop);
        review_offer_if_due(run);
    }

    gate_keep_workers_going(&lifetime);
    gate_wind_down(run);
    struct gate_outcome outcome = gate_take_leave(&lifetime);
    sinks_close(run);
    startup_close(run);
    loop_close(loop);
    return outcome;
}

static bool gate_choose_mode(struct run *run, struct error *err)
{
    struct ruling why;
    run_set_mode(run, settings_first_mode(run));
    return terms_permit_mode(run, run_mode(run), &why) ||
           error_set(err, ERROR_DENIED, "the %s policy does not permit %s mode (%s)", why.layer,
                     mode_names[run_mode(run)], why.rule);
}

static bool gate_inquire(cJSON *answer, struct run *run, struct error *err)
{
    if (run_options(run)->command == COMMAND_POLICY_EXPLAIN)
        return startup_load(run, err) && gate_choose_mode(run, err) && inquiry_explain(answer, run, err);
    /* One file is checked by itself, even if another layer is broken. */
    if (run_options(run)->command == COMMAND_POLICY_CHECK)
        return run_options(run)->operands.count || startup_load(run, err);
    return startup_open_for_probes(run, err) && inquiry_trust(answer, run, err);
}

bool gate_answer(struct message *answer, const struct gate_parts *parts, struct error *err)
{
    struct loop *loop = NULL;
    if (!loop_open(&loop, err))
        return false;
    struct run *run = startup_new(parts->options, parts->arguments, loop);
    bool answered = gate_inquire(answer->json, run, err);
    json_set_string(answer->json, "tier", sandbox_tier_names[tier_of(run)]);
    if (answered && run_parts(run)->draft)
        buf_format(&answer->body, "%s%c%s", run_root(run), '\0', draft_layout(run_parts(run)->draft)->start);
    startup_close(run);
    loop_close(loop);
    return answered;
}

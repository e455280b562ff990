#include "core/gate/commands/execution.h"

#include "core/decide/policy/shell.h"
#include "core/gate/commands/job.h"
#include "core/gate/commands/jobs.h"
#include "core/gate/commands/obstacles.h"
#include "core/gate/commands/tier.h"
#include "core/gate/files/landing.h"
#include "core/gate/state.h"
#include "core/gate/undo/undo_land.h"
#include "core/os/clock.h"

#include <stdlib.h>

#define MAX_LINE KIB(100) /* below the kernel's limit for one argument */
#define MODEL_OUTPUT KIB(30)
#define MAX_BACKLOG MIB(1)

const char *const execution_outcome_names[] = {"not_run", "exited", "timed_out", "stopped"};
static const char *const access_names[] = {"read_only", "direct", "overlay"};

static bool runs_git(const char *line)
{
    AUTO_STRINGS struct strings commands = {0};
    shell_split(&commands, view_of(line));
    for (size_t i = 0; i < commands.count; i++)
        if (string_starts(commands.items[i], "git "))
            return true;
    return false;
}

static void describe(struct action *action, cJSON *request)
{
    const struct execution *execution = action->owner;
    cJSON *sandbox = json_set(request, "sandbox", json_new_object());
    json_set_string(sandbox, "access", access_names[execution->launch.access]);
    json_set_string(sandbox, "network", proxy_access_name(action->run));
    json_set_string(sandbox, "writable",
                    execution->launch.git_writable ? "the workspace and its git directory" : "the workspace");
    json_set_string(request, "reason", execution->reason);
    if (execution->job)
        job_describe(request, execution);
}

static void on_output(void *context, int stream, struct view bytes)
{
    struct execution *execution = context;
    struct run *run = execution->action.run;
    if (execution->take_output) {
        execution->take_output(execution, stream, bytes);
        return;
    }
    output_add(&execution->output, stream, bytes);
    if (execution->output.whole && !execution->paused && peer_backlog(run_client(run)) > MAX_BACKLOG) {
        execution->paused = true;
        run->parts->sandbox->pause(execution->process, true);
    }
}

static void on_listening(void *context, int fd, uint16_t host_port)
{
    const struct execution *execution = context;
    proxy_listen(execution->proxy, fd, host_port);
}

static void on_attempted(void *context, const char *address, uint16_t port)
{
    const struct execution *execution = context;
    proxy_attempted(execution->proxy, address, port);
}

static void on_running(void *context)
{
    struct execution *execution = context;
    if (execution->running)
        execution->running(execution);
}

static void on_waiting(void *context, bool waiting)
{
    struct execution *execution = context;
    countdown_run(&execution->limit, !waiting && !execution->action.stopping);
}

static void on_expired(void *context)
{
    struct execution *execution = context;
    execution->action.stopping = true;
    execution->action.run->parts->sandbox->stop(execution->process);
}

static void on_settled(void *context)
{
    struct execution *execution = context;
    action_finish(&execution->action, NULL);
}

static void settle(struct execution *execution, struct ending *ending)
{
    struct action *action = &execution->action;
    struct settlement *settlement = &execution->settlement;
    settlement->command = action;
    settlement->interrupted = ending->outcome == OUTCOME_STOPPED || (action->stopping && !execution->limit.expired) ||
                              (action->origin.call && agent_turn(run_parts(action->run)->agents)->stopped);
    settlement->settled = on_settled;
    settlement->context = execution;
    /* From here on it is the landing that an interrupt stops. */
    action->stopping = true;
    transaction_settle(settlement, ending);
}

static void on_ended(void *context, struct ending *ending)
{
    struct execution *execution = context;
    struct action *action = &execution->action;
    bool ran = ending->outcome != OUTCOME_NOT_RUN;
    execution->process = NULL;
    if (execution->leaving)
        execution->leaving(execution, ending);
    countdown_run(&execution->limit, false);
    proxy_describe_sent(execution->proxy, &execution->settlement.sent);
    proxy_close(execution->proxy, &execution->blocked);
    if (ending->outcome == OUTCOME_STOPPED && execution->limit.expired)
        ending->outcome = OUTCOME_TIMED_OUT;
    execution->outcome = ending->outcome;
    execution->exit_code = ran ? ending->exit_code : EXIT_NOT_RUN;
    execution->duration_ms = clock_steady_ms() - execution->started_ms;
    output_end(&execution->output);
    if (ending->outcome == OUTCOME_EXITED && ending->exit_code != 0)
        obstacles_explain(&execution->blocked, action, &execution->output.for_model, execution->job != 0);

    cJSON *event = action_event(action, EVENT_EXEC_END);
    if (execution->job)
        json_set_integer(event, "job", execution->job);
    json_set_string(event, "outcome", execution_outcome_names[ending->outcome]);
    json_set_integer(event, "exit_code", execution->exit_code);
    json_set_integer(event, "duration_ms", execution->duration_ms);
    json_set_integer(event, "output_bytes", (int64_t)execution->output.for_model.total);
    if (!ran)
        json_set_view(event, "message", view_of(ending->failure.message));
    events_emit(run_events(action->run), event, VIEW(""));
    if (ran && execution->launch.access == ACCESS_OVERLAY) {
        settle(execution, ending);
        return;
    }
    /* Not for a job's folders: a job belongs to no step. */
    if (execution->launch.access == ACCESS_DIRECT)
        undo_note_direct(action->run, action->origin.step, &ending->changes);
    if (execution->launch.access != ACCESS_OVERLAY)
        landing_record_direct(action->run, action->number, &ending->changes);
    action_finish(action, ran ? NULL : &ending->failure);
}

static bool record_start(struct execution *execution, struct error *err)
{
    cJSON *event = action_event(&execution->action, EVENT_EXEC_START);
    if (execution->job)
        json_set_integer(event, "job", execution->job);
    json_set_string(event, "command", execution->line);
    json_set_string(event, "access", access_names[execution->launch.access]);
    json_set_string(event, "network", proxy_access_name(execution->action.run));
    json_set_integer(event, "timeout_s", execution->limit.left_ms / 1000);
    struct run *run = execution->action.run;
    const struct launch *launch = &execution->launch;
    /* What it writes directly has no landing, whose sync would cover this record. */
    bool direct = launch->access == ACCESS_DIRECT || (launch->writable && launch->writable->count > 0);
    return events_record(run_events(run), event, err) && (!direct || events_sync(run_events(run), err));
}

static void warn_if_direct(const struct execution *execution)
{
    struct run *run = execution->action.run;
    const char *reason = NULL;
    if (run->told_direct || execution->job || execution->launch.access != ACCESS_DIRECT)
        return;
    run->told_direct = true;
    (void)tier_of(run, &reason);
    events_notice(run_events(run), "warning",
                  "Direct mode: what commands write is not reviewed and cannot be undone (%s).", reason);
}

static void start(struct execution *execution)
{
    static const struct process_handlers handlers = {.output = on_output,
                                                     .ended = on_ended,
                                                     .listening = on_listening,
                                                     .attempted = on_attempted,
                                                     .running = on_running};
    struct run *run = execution->action.run;
    struct ending ending = {.failure = execution->unproven};
    if (ending.failure.message[0] || !run->parts->workspace->check(run->workspace, &ending.failure) ||
        !record_start(execution, &ending.failure)) {
        action_finish(&execution->action, &ending.failure);
        return;
    }
    warn_if_direct(execution);
    struct proxy_setup network = {.parent = &execution->action,
                                  .boundary = "shell_network",
                                  .program = execution->line,
                                  .waiting = on_waiting,
                                  .context = execution};
    execution->proxy = proxy_open(&network, &execution->launch);
    execution->started_ms = clock_steady_ms();
    countdown_run(&execution->limit, true);
    jobs_inspect(run);
    if (!execution->prepare || execution->prepare(execution, &ending.failure))
        execution->process =
            run->parts->sandbox->launch(run->sandbox, &execution->launch, &handlers, execution, &ending.failure);
    if (!execution->process)
        on_ended(execution, &ending);
    else if (execution->started)
        execution->started(execution);
}

static void perform(struct action *action)
{
    struct execution *execution = action->owner;
    /* What the request showed is the most that the command gets; a switch to `plan` meanwhile only takes away. */
    if (run_mode(action->run) == MODE_PLAN) {
        if (execution->launch.access != ACCESS_OVERLAY)
            execution->launch.access = ACCESS_READ_ONLY;
        execution->settlement.planning = true;
        execution->launch.keep_caches = false;
    }
    execution->launch.git_writable =
        execution->launch.git_writable && (action->approved || action->origin.who == BY_PERSON);
    tracked_pin(action->run);
    if (execution->launch.git_writable)
        tracked_settle(action->run);
    execution->output.action = action->number;
    start(execution);
}

static void on_probed(void *context, const struct error *failure)
{
    struct execution *execution = context;
    if (failure)
        execution->unproven = *failure;
    if (execution->launch.access == ACCESS_DIRECT && tier_of(execution->action.run, NULL) == TIER_TRANSACTIONS) {
        execution->launch.access = ACCESS_OVERLAY;
        execution->launch.git_writable = false;
    }
    action_decide(&execution->action);
}

/* Whether a command asks before it runs depends on the tier, which is found by trying. */
static void prepare(struct action *action)
{
    struct execution *execution = action->owner;
    struct ruling why;
    execution->waiter = (struct probe_waiter){.proven = on_probed, .context = execution};
    if (policy_permits_command(run_policy(action->run), execution->line, &why))
        boundaries_require(action->run, &execution->waiter);
    else
        action_decide(action);
}

static void stop(struct action *action)
{
    struct execution *execution = action->owner;
    if (execution->process) {
        execution->settlement.unwanted = true;
        countdown_run(&execution->limit, false);
        action->run->parts->sandbox->pause(execution->process, false);
        action->run->parts->sandbox->stop(execution->process);
        return;
    }
    struct error err;
    error_format(&err, ERROR_INTERRUPTED, "interrupted before the command started");
    boundaries_forget(action->run, &execution->waiter);
    action_finish(action, &err);
}

static void finished(struct action *action, const struct error *failure)
{
    struct execution *execution = action->owner;
    if (failure && failure->kind == ERROR_NO_SANDBOX)
        actions_note_want(action->actions, failure);
    execution->conclude(execution, failure);
    output_free(&execution->output);
    buf_free(&execution->blocked);
    buf_free(&execution->settlement.words);
    buf_free(&execution->settlement.sent);
    free(execution->line);
    free(execution->reason);
    free(execution);
}

static const struct action_ops ops = {
    .prepare = prepare, .perform = perform, .stop = stop, .describe = describe, .finished = finished};

bool execution_check_line(const char *line, struct error *err)
{
    if (view_trim(view_of(line)).len == 0)
        return error_set(err, ERROR_INVALID, "the command is empty");
    if (view_of(line).len > MAX_LINE)
        return error_set(err, ERROR_INVALID, "the command is longer than %zu KiB; put it in a script", MAX_LINE >> 10);
    return true;
}

struct execution *execution_new(struct run *run, const char *line, int64_t timeout_s)
{
    struct execution *execution = memory_new(1, sizeof *execution);
    execution->line = string_copy(line);
    execution->launch = (struct launch){
        .command = execution->line,
        .access = ACCESS_DIRECT,
        .git_writable = runs_git(line),
        .keep_caches = true,
    };
    execution->limit = (struct countdown){
        .loop = run_loop(run), .left_ms = timeout_s * 1000, .expire = on_expired, .context = execution};
    execution->output = (struct command_output){.run = run, .for_model.cap = MODEL_OUTPUT};
    execution->action = (struct action){.ops = &ops, .owner = execution};
    action_add(&execution->action, (struct effect){.kind = EFFECT_EXECUTE, .text = execution->line});
    return execution;
}

const char *execution_advice(const struct execution *execution)
{
    if (execution->launch.access == ACCESS_READ_ONLY)
        return "In plan mode the workspace is read-only.";
    if (execution->launch.access == ACCESS_OVERLAY || execution->exit_code == 0 || execution->outcome != OUTCOME_EXITED)
        return NULL;
    if (runs_git(execution->line) && !execution->launch.git_writable)
        return "The git directory is read-only unless the person approves the command.";
    return NULL;
}

void executions_resume(struct run *run)
{
    for (struct action *action = actions_first(run_actions(run)); action; action = action->next) {
        struct execution *execution = action->ops == &ops ? action->owner : NULL;
        if (execution && execution->paused && execution->process) {
            execution->paused = false;
            run->parts->sandbox->pause(execution->process, false);
        }
    }
}

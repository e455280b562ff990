#include "core/gate/commands/execution.h"

#include "core/decide/action_events.h"
#include "core/decide/policy/shell.h"
#include "core/gate/draft.h"
#include "core/gate/refusals.h"
#include "core/os/clock.h"

#include <stdlib.h>

#define MAX_LINE KIB(100) /* below the kernel's limit for one argument */
#define MODEL_OUTPUT KIB(30)
enum { GRACE_MS = 300, MAX_OBSTACLES = 16, MAX_QUOTED = 4096 };

bool execution_runs_git(const char *line)
{
    AUTO_STRINGS struct strings commands = {0};
    shell_split(&commands, view_of(line));
    for (size_t i = 0; i < commands.count; i++)
        if (string_starts(commands.items[i], "git "))
            return true;
    return false;
}

static bool execution_writes_directly(const struct execution *execution)
{
    const struct launch *launch = &execution->launch;
    return launch->access == ACCESS_DIRECT || (launch->writable && launch->writable->count > 0);
}

static cJSON *execution_event(const struct execution *execution, enum event_kind kind)
{
    cJSON *event = action_event(&execution->action, kind);
    if (execution->job)
        json_set_integer(event, "job", execution->job);
    if (execution->launch.server)
        json_set_string(event, "server", execution->launch.server->name);
    return event;
}

static void execution_on_settled(void *context)
{
    struct execution *execution = context;
    const struct error *failure = &execution->sandboxed.failure;
    action_finish(&execution->action, failure->message[0] ? failure : NULL);
}

static void execution_settle(struct execution *execution)
{
    struct action *action = &execution->action;
    struct settlement *settlement = &execution->settlement;
    settlement->command = action;
    settlement->direct = execution->launch.access != ACCESS_OVERLAY;
    settlement->lasting = execution->launch.lasting;
    settlement->killed = execution->sandboxed.killed;
    settlement->interrupted |= execution->outcome == OUTCOME_STOPPED || (action->stopping && !execution->limit.expired);
    settlement->settled = execution_on_settled;
    settlement->context = execution;
    /* From here on it is the landing that an interrupt stops. */
    action->stopping = true;
    transaction_settle(settlement);
}

static void execution_record_end(struct execution *execution)
{
    const struct sandboxed *sandboxed = &execution->sandboxed;
    cJSON *event = execution_event(execution, EVENT_EXEC_END);
    json_set_string(event, "outcome", outcome_names[execution->outcome]);
    json_set_integer(event, "exit_code", execution->exit_code);
    json_set_integer(event, "duration_ms", execution->duration_ms);
    if (!execution->launch.server)
        json_set_integer(event, "output_bytes", (int64_t)execution->output.for_model.total);
    if (!execution->launch.server && sandboxed->failure.message[0])
        json_set_view(event, "message", view_of(sandboxed->failure.message));
    events_emit(run_events(execution->action.run), event, VIEW(""));
    bool may_have_written = execution->launch.access == ACCESS_OVERLAY || execution_writes_directly(execution);
    if (sandboxed->launched && sandboxed->scan && may_have_written)
        execution_settle(execution);
    else
        execution_on_settled(execution);
}

static struct view execution_quote(const cJSON *json, const char *name)
{
    return view_slice(view_of(json_text(json, name)), 0, MAX_QUOTED);
}

/* An obstacle is what the output suggests that the sandbox refused. Nothing is decided by it. */
static void execution_record_obstacle(const struct execution *execution, const cJSON *obstacle)
{
    struct events *events = run_events(execution->action.run);
    AUTO_FREE char *layer = view_copy(execution_quote(obstacle, "layer"));
    AUTO_FREE char *rule = view_copy(execution_quote(obstacle, "rule"));
    cJSON *event = refusals_event(&execution->action, json_true(obstacle, "write") ? "write" : "access", layer, rule);
    if (json_string(obstacle, "path"))
        json_set_view(event, "path", execution_quote(obstacle, "path"));
    if (json_true(obstacle, "below"))
        json_set_bool(event, "below", true);
    json_set_bool(event, "inferred", true);
    events_emit(events, event, VIEW(""));
    if (json_string(obstacle, "warning"))
        events_notice(events, "warning", "%.*s", VIEW_ARGS(execution_quote(obstacle, "warning")));
}

static void execution_on_reviewed(void *context, struct message *reply, const struct error *failure)
{
    struct execution *execution = context;
    execution->exposed |= execution->launch.lasting && (failure || !json_true(reply->json, "passed"));
    const cJSON *obstacles = json_array(reply->json, "obstacles");
    for (int i = 0; i < MAX_OBSTACLES && cJSON_GetArrayItem(obstacles, i); i++)
        execution_record_obstacle(execution, cJSON_GetArrayItem(obstacles, i));
    struct view note = execution_quote(reply->json, "note");
    if (note.len)
        buf_format(&execution->blocked, "%s%.*s", execution->blocked.len ? " " : "", VIEW_ARGS(note));
    execution_record_end(execution);
}

/* The tree worker inspects a lasting program one last time, and reads a failed one's output for obstacles. Its
 * reply also brings the branch, which a program that writes directly may have switched. */
static void execution_review(struct execution *execution)
{
    static const struct order_handlers handlers = {.done = execution_on_reviewed};
    struct run *run = execution->action.run;
    bool failed = execution->outcome == OUTCOME_EXITED && execution->exit_code != 0;
    if (!execution->sandboxed.launched ||
        (!failed && !execution->launch.lasting && !execution_writes_directly(execution))) {
        execution_record_end(execution);
        return;
    }
    AUTO_BUF struct buf output = {0};
    if (failed)
        excerpt_write(&output, &execution->output.for_model);
    cJSON *order = message_new("review_exit");
    json_set_bool(order, "lasting", execution->launch.lasting);
    json_set_bool(order, "could_ask_for_folders", execution->job && run_mode(run) != MODE_PLAN);
    json_set_strings(order, "readable", &run_config(run)->readable);
    worker_order(draft_worker(run_parts(run)->draft), execution->action.permit, order, buf_view(&output), &handlers,
                 execution);
}

static void execution_on_proxy_stopped(void *context, int detail)
{
    (void)detail;
    struct execution *execution = context;
    proxy_describe_sent(execution->proxy, &execution->settlement.sent);
    proxy_close(execution->proxy, &execution->blocked);
    execution->proxy = NULL;
    execution_review(execution);
}

static void execution_on_ended(void *context)
{
    struct execution *execution = context;
    const struct sandboxed *sandboxed = &execution->sandboxed;
    output_end(&execution->output);
    if (execution->leaving)
        execution->leaving(execution);
    countdown_run(&execution->limit, false);
    execution->outcome = sandboxed->outcome;
    if (sandboxed->outcome == OUTCOME_STOPPED && execution->limit.expired && !execution->asked_to_end)
        execution->outcome = OUTCOME_TIMED_OUT;
    execution->exit_code = sandboxed->outcome == OUTCOME_NOT_RUN ? EXIT_NOT_RUN : sandboxed->exit_code;
    execution->duration_ms = clock_steady_ms() - execution->started_ms;
    proxy_stop(execution->proxy, execution_on_proxy_stopped, execution);
}

static void execution_halt(struct execution *execution, enum unfitness why, const char *path)
{
    bool ending = execution->sandboxed.ended || execution->action.stopping;
    if (execution->exposed || (ending && why != UNFIT_EXPOSED))
        return;
    execution->exposed = why == UNFIT_EXPOSED;
    execution->action.stopping = true;
    execution->unfit(execution, why, path);
    sandboxed_stop(&execution->sandboxed);
}

static void execution_on_reported(void *context, const struct message *report, int fd)
{
    struct execution *execution = context;
    uint16_t port = (uint16_t)json_integer(report->json, "port", 0);
    AUTO_FREE char *path = view_copy(view_slice(buf_view(&report->body), 0, MAX_QUOTED));
    if (fd >= 0)
        proxy_listen(execution->proxy, fd, port);
    else if (message_is(report, "attempted"))
        proxy_attempted(execution->proxy, json_text(report->json, "address"), port);
    else if (message_is(report, "running") && execution->running)
        execution->running(execution);
    else if (!message_is(report, "running") && execution->launch.lasting)
        execution_halt(execution, message_is(report, "exposed") ? UNFIT_EXPOSED : UNFIT_FOLDER_LOST, path);
}

static void execution_on_waiting(void *context, bool waiting)
{
    struct execution *execution = context;
    if (!execution->launch.server)
        countdown_run(&execution->limit, !waiting && !execution->action.stopping && !execution->sandboxed.ended);
}

static void execution_on_launched(void *context, int pipes[3])
{
    struct execution *execution = context;
    execution_on_waiting(execution, false);
    if (execution->take_pipes)
        execution->take_pipes(execution, pipes);
    else
        output_open(&execution->output, pipes + 1);
}

static void execution_on_expired(void *context)
{
    struct execution *execution = context;
    execution->action.stopping = true;
    sandboxed_stop(&execution->sandboxed);
}

static void execution_check_mode(struct execution *execution)
{
    if (execution->launch.lasting && execution_writes_directly(execution) &&
        run_mode(execution->action.run) == MODE_PLAN)
        execution_halt(execution, UNFIT_PLAN_MODE, NULL);
}

/* `failure` is that of the log's sync. */
static void execution_launch(void *context, const struct error *failure)
{
    struct execution *execution = context;
    struct sandboxed *sandboxed = &execution->sandboxed;
    execution->proxy = proxy_open(&execution->network, &execution->launch);
    execution_check_mode(execution);
    if (failure) {
        sandboxed->failure = *failure;
    } else if (execution->action.stopping) {
        sandboxed->outcome = OUTCOME_STOPPED;
    } else if (!execution->prepare || execution->prepare(execution, &sandboxed->failure)) {
        sandboxed->failure = (struct error){0};
        sandboxed_start(sandboxed);
        return;
    }
    sandboxed->ended = true;
    execution_on_ended(execution);
}

static bool execution_record_start(struct execution *execution, struct error *err)
{
    struct run *run = execution->action.run;
    const struct grants *listed = execution->network.listed;
    cJSON *event = execution_event(execution, EVENT_EXEC_START);
    json_set_string(event, "command", execution->line);
    json_set_string(event, "access", access_names[execution->launch.access]);
    json_set_string(event, "network", listed && !listed->count ? "none" : proxy_access_name(run));
    if (!execution->launch.server)
        json_set_integer(event, "timeout_s", execution->limit.left_ms / 1000);
    return events_record(run_events(run), event, err);
}

static void execution_perform(struct action *action)
{
    struct execution *execution = action->owner;
    struct launch *launch = &execution->launch;
    struct run *run = action->run;
    /* What the request showed is the most that the command gets; a switch to `plan` meanwhile only takes away. */
    if (run_mode(run) == MODE_PLAN && !launch->server) {
        if (launch->access != ACCESS_OVERLAY)
            launch->access = ACCESS_READ_ONLY;
        execution->settlement.planning = true;
        launch->keep_caches = false;
    }
    launch->git_writable =
        launch->git_writable && !launch->server && (action->approved || action->origin.who == BY_PERSON);
    struct error err = execution->unproven;
    if (err.message[0] || (execution->check && !execution->check(execution, &err)) ||
        !execution_record_start(execution, &err)) {
        action_finish(action, &err);
        return;
    }
    execution->recorded = true;
    execution->output.action = action->number;
    execution->started_ms = clock_steady_ms();
    if (launch->access == ACCESS_DIRECT && !launch->lasting)
        tier_warn_of_direct(run);
    /* What it writes directly has no landing, whose sync would cover the record of its start. */
    if (execution_writes_directly(execution))
        events_sync_then(run_events(run), run_loop(run), execution_launch, execution);
    else
        execution_launch(execution, NULL);
}

static void execution_on_probed(void *context, const struct error *failure)
{
    struct execution *execution = context;
    struct launch *launch = &execution->launch;
    if (failure)
        execution->unproven = *failure;
    if (launch->access == ACCESS_DIRECT && !launch->server &&
        tier_of(execution->action.run, NULL) == TIER_TRANSACTIONS) {
        launch->access = ACCESS_OVERLAY;
        launch->git_writable = false;
    }
    action_decide(&execution->action);
}

/* Whether a command asks before it runs depends on the tier, which is found by trying. */
static void execution_prepare(struct action *action)
{
    struct execution *execution = action->owner;
    struct ruling why;
    execution->waiter = (struct probe_waiter){.proven = execution_on_probed, .context = execution};
    if (execution->launch.server || policy_permits_command(run_policy(action->run), execution->line, &why))
        boundaries_require(action->run, &execution->waiter);
    else
        action_decide(action);
}

static void execution_stop(struct action *action)
{
    struct execution *execution = action->owner;
    countdown_run(&execution->limit, false);
    if (!execution->recorded) {
        struct error err = {ERROR_INTERRUPTED, "interrupted before the command started"};
        boundaries_forget(action->run, &execution->waiter);
        action_finish(action, &err);
    } else if (execution->asked_to_end && execution->sandboxed.run) {
        execution->asked_to_end(execution);
        execution->limit.left_ms = GRACE_MS;
        countdown_run(&execution->limit, true);
    } else {
        sandboxed_stop(&execution->sandboxed);
    }
}

static void execution_describe(struct action *action, cJSON *request)
{
    const struct execution *execution = action->owner;
    if (execution->launch.server)
        return;
    cJSON *sandbox = json_set(request, "sandbox", json_new_object());
    json_set_string(sandbox, "access", access_names[execution->launch.access]);
    json_set_string(sandbox, "network", proxy_access_name(action->run));
    json_set_string(sandbox, "writable",
                    execution->launch.git_writable ? "the workspace and its git directory" : "the workspace");
    if (execution->describe)
        execution->describe(execution, request);
}

static void execution_finished(struct action *action, const struct error *failure)
{
    struct execution *execution = action->owner;
    if (failure && failure->kind == ERROR_NO_SANDBOX && !execution->launch.server)
        actions_note_want(action->actions, failure);
    sandboxed_release(&execution->sandboxed);
    execution->conclude(execution, failure);
    output_free(&execution->output);
    buf_free(&execution->blocked);
    buf_free(&execution->settlement.words);
    buf_free(&execution->settlement.sent);
    free(execution->line);
    free(execution);
}

static const struct action_ops execution_ops = {.prepare = execution_prepare,
                                                .perform = execution_perform,
                                                .stop = execution_stop,
                                                .describe = execution_describe,
                                                .finished = execution_finished};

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
    static const struct sandboxed_handlers handlers = {execution_on_launched, execution_on_reported,
                                                       execution_on_ended};
    struct execution *execution = memory_new(1, sizeof *execution);
    execution->line = string_copy(line);
    execution->launch =
        (struct launch){.access = ACCESS_DIRECT, .git_writable = execution_runs_git(line), .keep_caches = true};
    execution->network = (struct proxy_setup){.parent = &execution->action,
                                              .boundary = "shell_network",
                                              .program = execution->line,
                                              .waiting = execution_on_waiting,
                                              .context = execution};
    execution->sandboxed = (struct sandboxed){
        .action = &execution->action, .launch = &execution->launch, .handlers = &handlers, .context = execution};
    execution->limit = (struct countdown){
        .loop = run_loop(run), .left_ms = timeout_s * 1000, .expire = execution_on_expired, .context = execution};
    execution->output = (struct command_output){.run = run, .for_model.cap = MODEL_OUTPUT};
    execution->action = (struct action){.ops = &execution_ops, .owner = execution};
    action_add(&execution->action, (struct effect){.kind = EFFECT_EXECUTE, .text = execution->line});
    return execution;
}

struct execution *execution_under_way(const struct action *action)
{
    struct execution *execution = action->ops == &execution_ops ? action->owner : NULL;
    return execution && execution->recorded && !execution->sandboxed.ended ? execution : NULL;
}

void executions_resume(struct run *run)
{
    for (struct action *action = actions_first(run_actions(run)); action; action = action->next)
        if (execution_under_way(action))
            output_pause(&execution_under_way(action)->output, false);
}

void executions_check_mode(struct run *run)
{
    for (struct action *action = actions_first(run_actions(run)); action; action = action->next)
        if (execution_under_way(action))
            execution_check_mode(action->owner);
}

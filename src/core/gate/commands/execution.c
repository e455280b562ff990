#include "core/gate/commands/execution.h"

#include "core/decide/policy/shell.h"
#include "core/gate/commands/transaction.h"
#include "core/gate/draft.h"
#include "core/gate/refusals.h"
#include "core/os/clock.h"
#include "core/proto/fields.h"

#include <signal.h>
#include <stdlib.h>

#define MAX_LINE KIB(100) /* below the kernel's limit for one argument */
#define MODEL_OUTPUT KIB(30)
enum { MAX_OBSTACLES = 16, MAX_QUOTED = 4096 };

bool execution_runs_git(const char *line)
{
    AUTO_STRINGS struct strings commands = {0};
    shell_split(&commands, view_of(line));
    for (size_t i = 0; i < commands.count; i++)
        if (string_starts(commands.items[i], "git "))
            return true;
    return false;
}

/* Adds which job or server it is to an order or an event. */
static cJSON *execution_add_name(cJSON *json, const struct execution *execution)
{
    if (execution->job)
        json_set_integer(json, "job", execution->job);
    if (execution->server)
        json_set_string(json, "server", execution->server);
    return json;
}

cJSON *execution_add_ending(cJSON *json, const struct execution *execution)
{
    json_set_string(json, "outcome", outcome_names[execution->outcome]);
    json_set_integer(json, "exit_code", execution->exit_code);
    json_set_integer(json, "duration_ms", execution->duration_ms);
    return json;
}

static void execution_record_end(struct execution *execution)
{
    cJSON *event = execution_add_name(action_event(&execution->action, EVENT_EXEC_END), execution);
    execution_add_ending(event, execution);
    if (!execution->server)
        json_set_integer(event, "output_bytes", (int64_t)execution->output.for_model.total);
    if (!execution->server && execution->failure.message[0])
        json_set_view(event, "message", view_of(execution->failure.message));
    events_emit(run_events(execution->action.run), event, VIEW(""));
    transaction_settle(execution);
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
    execution->exposed |= execution->lasting && (failure || !json_true(reply->json, "passed"));
    const cJSON *obstacles = json_array(reply->json, "obstacles");
    for (int i = 0; i < MAX_OBSTACLES && cJSON_GetArrayItem(obstacles, i); i++)
        execution_record_obstacle(execution, cJSON_GetArrayItem(obstacles, i));
    struct view note = execution_quote(reply->json, "note");
    if (note.len)
        buf_format(&execution->blocked, "%s%.*s", execution->blocked.len ? " " : "", VIEW_ARGS(note));
    execution_record_end(execution);
}

/* The tree worker inspects a lasting program one last time, and reads a failed one's output for obstacles. */
static void execution_on_proxy_stopped(void *context, int detail)
{
    static const struct order_handlers handlers = {.done = execution_on_reviewed};
    (void)detail;
    struct execution *execution = context;
    struct run *run = execution->action.run;
    proxy_describe(execution->proxy, &execution->blocked, &execution->sent);
    proxy_close(execution->proxy);
    bool failed = execution->outcome == OUTCOME_EXITED && execution->exit_code != 0;
    /* The tree worker's reply also brings the branch, which a program that writes directly may have switched. */
    if (!execution->launched || (!failed && !execution->lasting && execution->access != ACCESS_DIRECT)) {
        execution_record_end(execution);
        return;
    }
    AUTO_BUF struct buf output = {0};
    if (failed)
        excerpt_write(&output, &execution->output.for_model);
    cJSON *order = message_new("review_exit");
    json_set(order, "readable", json_copy(run_config(run)->readable));
    worker_order(draft_worker(run_parts(run)->draft), execution->action.permit, order, buf_view(&output), &handlers,
                 execution);
}

/* Once, when no process of the sandbox is left. */
static void execution_end(struct execution *execution, enum outcome outcome, const struct error *failure)
{
    if (failure)
        execution->failure = *failure;
    execution->ended = true;
    execution->outcome = outcome;
    if (outcome == OUTCOME_NOT_RUN)
        execution->exit_code = EXIT_NOT_RUN;
    execution->duration_ms = clock_steady_ms() - execution->started_ms;
    output_end(&execution->output);
    if (execution->leaving)
        execution->leaving(execution);
    proxy_stop(execution->proxy, execution_on_proxy_stopped, execution);
}

/* Without a launch, it ends when the scan or the log's sync does. */
static void execution_cancel(struct execution *execution)
{
    execution->action.stopping = true;
    if (execution->launch)
        order_send(execution->launch, message_new("cancel"), VIEW(""));
}

static void execution_halt(struct execution *execution, enum unfitness why, const char *path)
{
    bool ending = execution->ended || execution->action.stopping;
    if (!execution->lasting || execution->exposed || (ending && why != UNFIT_EXPOSED))
        return;
    execution->exposed = why == UNFIT_EXPOSED;
    execution_cancel(execution);
    execution->unfit(execution, why, path);
}

static void execution_on_exit(void *context, struct message *reply, const struct error *failure)
{
    struct execution *execution = context;
    bool launcher_died = !json_get(reply->json, "ok");
    int outcome = name_index(outcome_names, json_text(reply->json, "outcome"));
    execution->launch = NULL;
    execution->exit_code = (int)(json_integer(reply->json, "exit_code", execution->exit_code) & 0xff);
    execution->killed = launcher_died || json_true(reply->json, "killed");
    execution->launched = launcher_died || !failure;
    if (!execution->launched)
        outcome = OUTCOME_NOT_RUN;
    execution_end(execution, outcome < 0 ? OUTCOME_STOPPED : (enum outcome)outcome, failure);
}

static bool execution_on_launcher_report(void *context, struct message *report)
{
    struct execution *execution = context;
    if (message_is(report, "listening")) {
        int fd = peer_take_descriptor(worker_peer(launcher_worker(execution->action.run)));
        if (fd >= 0)
            proxy_pass_on(execution->proxy, report->json, fd);
        return fd >= 0;
    }
    if (message_is(report, "attempted"))
        proxy_pass_on(execution->proxy, report->json, -1);
    else if (message_is(report, "running") && execution->running)
        execution->running(execution);
    else
        return false;
    return true;
}

/* The time limit stands still while a question waits for the person. */
static void execution_on_waiting(void *context, bool waiting)
{
    struct execution *execution = context;
    if (execution->launch && execution->timeout_s)
        order_send(execution->launch, message_new(waiting ? "pause" : "resume"), VIEW(""));
}

/* A new order with what the program may write, which is all that the tree worker learns of it. */
static cJSON *execution_order(const char *type, const struct execution *execution)
{
    cJSON *order = execution_add_name(message_new(type), execution);
    json_set_string(order, "access", access_names[execution->access]);
    json_set_bool(order, "git_writable", execution->git_writable);
    json_set_bool(order, "lasting", execution->lasting);
    return order;
}

static void execution_launch(struct execution *execution, struct view masks)
{
    static const struct order_handlers handlers = {execution_on_exit, execution_on_launcher_report};
    const struct permit *permit = execution->action.permit;
    struct run *run = execution->action.run;
    int pipes[3];
    struct error err;
    if (!launcher_send_pipes(run, pipes, execution->server != NULL, &err)) {
        execution_end(execution, OUTCOME_NOT_RUN, &err);
        return;
    }
    AUTO_BUF struct buf body = {0};
    cJSON *order = execution_order("launch", execution);
    json_set_integer(order, "timeout_s", execution->timeout_s);
    json_set_bool(order, "keep_caches", !execution->server && !execution->planning);
    json_set_bool(order, "report_running", execution->running != NULL);
    proxy_describe_listeners(execution->proxy, order);
    if (!execution->server)
        field_add(&body, view_of(permit_effect(permit, EFFECT_EXECUTE)->text));
    buf_append(&body, buf_view(&execution->program));
    buf_append(&body, masks);
    execution->launch = worker_order(launcher_worker(run), permit, order, buf_view(&body), &handlers, execution);
    execution->launched = true;
    if (execution->take_pipes)
        execution->take_pipes(execution, pipes);
    else
        output_open(&execution->output, pipes + 1);
}

static bool execution_on_scan_report(void *context, struct message *report)
{
    struct execution *execution = context;
    AUTO_FREE char *path = view_copy(view_slice(buf_view(&report->body), 0, MAX_QUOTED));
    if (message_is(report, "exposed"))
        execution_halt(execution, UNFIT_EXPOSED, path);
    else if (message_is(report, "stale") && execution->stale)
        execution->stale(execution, path);
    else if (!message_is(report, "masks") || execution->launched || execution->ended)
        return false;
    else if (execution->action.stopping)
        execution_end(execution, OUTCOME_STOPPED, NULL);
    else
        execution_launch(execution, buf_view(&report->body));
    return true;
}

/* The order lasts until it is abandoned, so a reply means that the scan failed or that the worker died. */
static void execution_on_scan_over(void *context, struct message *reply, const struct error *failure)
{
    (void)reply;
    struct execution *execution = context;
    execution->scan = NULL;
    execution->failure = failure ? *failure : (struct error){ERROR_FAILED, "the scan of the workspace was lost"};
    if (execution->launched)
        execution_cancel(execution);
    else if (!execution->ended)
        execution_end(execution, OUTCOME_NOT_RUN, NULL);
}

static void execution_check_mode(struct execution *execution)
{
    if (execution->access == ACCESS_DIRECT && run_mode(execution->action.run) == MODE_PLAN)
        execution_halt(execution, UNFIT_PLAN_MODE, NULL);
}

/* `failure` is that of the log's sync. */
static void execution_scan(void *context, const struct error *failure)
{
    static const struct order_handlers handlers = {execution_on_scan_over, execution_on_scan_report};
    struct execution *execution = context;
    struct run *run = execution->action.run;
    struct error err;
    execution->proxy = proxy_open(&execution->network, -1);
    execution_check_mode(execution);
    if (failure || execution->action.stopping) {
        execution_end(execution, failure ? OUTCOME_NOT_RUN : OUTCOME_STOPPED, failure);
    } else if (execution->prepare && !execution->prepare(execution, &err)) {
        execution_end(execution, OUTCOME_NOT_RUN, &err);
    } else {
        cJSON *order = execution_order("scan", execution);
        json_set_bool(order, "plan", execution->planning);
        execution->exit_code = 128 + SIGKILL;
        execution->scan = worker_order(draft_worker(run_parts(run)->draft), execution->action.permit, order,
                                       view_of(run_scratch(run)), &handlers, execution);
    }
}

static bool execution_record_start(struct execution *execution, struct error *err)
{
    struct run *run = execution->action.run;
    const struct grants *listed = execution->network.listed;
    cJSON *event = execution_add_name(action_event(&execution->action, EVENT_EXEC_START), execution);
    json_set_string(event, "command", execution->line);
    json_set_string(event, "access", access_names[execution->access]);
    json_set_string(event, "network", listed && !listed->count ? "none" : proxy_access_name(run));
    if (!execution->server)
        json_set_integer(event, "timeout_s", execution->timeout_s);
    return events_record(run_events(run), event, err);
}

static void execution_perform(struct action *action)
{
    struct execution *execution = action->owner;
    struct run *run = action->run;
    /* What the request showed is the most that the command gets; a switch to `plan` meanwhile only takes away. */
    execution->planning = run_mode(run) == MODE_PLAN && !execution->server;
    if (execution->planning && execution->access == ACCESS_DIRECT)
        execution->access = ACCESS_READ_ONLY;
    execution->git_writable &= action->approved || action->origin.who == BY_PERSON;
    struct error err = execution->failure;
    if (err.message[0] || (execution->check && !execution->check(execution, &err)) ||
        !execution_record_start(execution, &err)) {
        action_finish(action, &err);
        return;
    }
    execution->output.action = action->number;
    execution->started_ms = clock_steady_ms();
    if (execution->access == ACCESS_DIRECT && !execution->server)
        tier_enter_direct(run);
    /* What it writes directly has no landing, whose sync would cover the record of its start. */
    if (execution->access == ACCESS_DIRECT)
        events_sync_then(run_events(run), run_loop(run), execution_scan, execution);
    else
        execution_scan(execution, NULL);
}

static void execution_on_probed(void *context, const struct error *failure)
{
    struct execution *execution = context;
    if (failure)
        execution->failure = *failure;
    if (!execution->server && tier_of(execution->action.run) == TIER_TRANSACTIONS)
        execution->access = ACCESS_OVERLAY;
    else if (!execution->lasting)
        execution->git_writable = execution_runs_git(execution->line);
    execution->action.effects[0].enters_direct = !execution->server && tier_is_unchosen(execution->action.run);
    action_decide(&execution->action);
}

/* Whether a command asks before it runs depends on the tier, which is found by trying. */
static void execution_prepare(struct action *action)
{
    struct execution *execution = action->owner;
    struct ruling why;
    execution->waiter = (struct probe_waiter){.proven = execution_on_probed, .context = execution};
    if (execution->server || policy_permits_command(run_policy(action->run), execution->line, &why))
        boundaries_require(action->run, &execution->waiter);
    else
        action_decide(action);
}

/* A server is given a moment to end by itself. */
static void execution_stop(struct action *action)
{
    struct execution *execution = action->owner;
    if (execution->launch) {
        order_send(execution->launch, message_new(execution->server ? "wind_down" : "cancel"), VIEW(""));
    } else if (!execution->started_ms) {
        boundaries_forget(action->run, &execution->waiter);
        action_finish(action, &(struct error){ERROR_INTERRUPTED, "interrupted before the command started"});
    } else if (execution->scan && !execution->ended) {
        order_abandon(&execution->scan);
        execution_end(execution, OUTCOME_STOPPED, NULL);
    }
}

static void execution_describe(struct action *action, cJSON *request)
{
    const struct execution *execution = action->owner;
    if (execution->server)
        return;
    cJSON *sandbox = json_set(request, "sandbox", json_new_object());
    json_set_string(sandbox, "access", access_names[execution->access]);
    json_set_string(sandbox, "network", proxy_access_name(action->run));
    json_set_string(sandbox, "writable",
                    execution->git_writable ? "the workspace and its git directory" : "the workspace");
    if (execution->describe)
        execution->describe(execution, request);
    if (action->effects[0].enters_direct)
        tier_describe_choice(action->run, request);
}

static void execution_finished(struct action *action, const struct error *failure)
{
    struct execution *execution = action->owner;
    if (failure && failure->kind == ERROR_NO_SANDBOX && !execution->server)
        actions_note_want(action->actions, failure);
    if (execution->scan && execution->kept)
        order_send(execution->scan, message_new("keep"), VIEW(""));
    /* The tree worker then forgets the scan, and removes the overlay. */
    order_abandon(&execution->scan);
    execution->conclude(execution, failure);
    output_free(&execution->output);
    buf_wipe(&execution->program);
    buf_free(&execution->blocked);
    buf_free(&execution->landed);
    buf_free(&execution->sent);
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
    struct execution *execution = memory_new(1, sizeof *execution);
    execution->line = string_copy(line);
    execution->timeout_s = timeout_s;
    execution->access = ACCESS_DIRECT;
    execution->network = (struct proxy_setup){.parent = &execution->action,
                                              .boundary = "shell_network",
                                              .program = execution->line,
                                              .waiting = execution_on_waiting,
                                              .context = execution};
    execution->output = (struct command_output){.run = run, .for_model.cap = MODEL_OUTPUT};
    execution->action = (struct action){.ops = &execution_ops, .owner = execution};
    action_add(&execution->action, (struct effect){.kind = EFFECT_EXECUTE, .text = execution->line});
    return execution;
}

void executions_resume(struct run *run)
{
    for (struct action *action = actions_first(run_actions(run)); action; action = action->next)
        if (action->ops == &execution_ops)
            output_pause(&((struct execution *)action->owner)->output, false);
}

void executions_check_mode(struct run *run)
{
    for (struct action *action = actions_first(run_actions(run)); action; action = action->next)
        if (action->ops == &execution_ops && action->permit)
            execution_check_mode(action->owner);
}

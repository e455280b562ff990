#include "core/gate/mcp/program.h"

#include "core/base/utf8.h"
#include "core/gate/commands/execution.h"
#include "core/gate/commands/jobs.h"
#include "core/gate/files/landing.h"
#include "core/gate/posture/boundaries.h"
#include "core/gate/refusals.h"
#include "core/gate/state.h"
#include "core/os/clock.h"

#include <stdlib.h>

enum { GRACE_MS = 300, LOG_BYTES = 4096, QUOTED_LOG_BYTES = 400 };

struct mcp_program {
    struct run *run;
    const struct mcp_program_handlers *handlers;
    void *context;
    const struct mcp_server *server; /* NULL once it is closed */
    struct action action;
    bool acting;
    char *name;
    char *line; /* masked */
    struct grants hosts;
    struct probe_waiter waiter;
    struct error unproven;
    struct proxy *proxy;
    struct process *process;
    struct lookout lookout;
    bool writes;
    bool halted; /* by an inspection */
    struct watch *grace;
    int64_t started_ms;
    struct buf unsent; /* until the process exists */
    struct buf log;    /* the end of its standard error */
};

static void free_if_unused(struct mcp_program *program)
{
    if (program->server || program->acting)
        return;
    buf_free(&program->unsent);
    buf_free(&program->log);
    grants_free(&program->hosts);
    free(program->line);
    free(program->name);
    free(program);
}

static void record_refusal(const struct mcp_program *program, const char *layer, const char *rule)
{
    cJSON *event = refusals_event(&program->action, effect_kind_name(EFFECT_EXECUTE), layer, rule);
    json_set_string(event, "server", program->name);
    events_emit(run_events(program->run), event, VIEW(""));
}

static void tell_exit(const struct mcp_program *program, const struct error *failure)
{
    if (!program->server)
        return;
    cJSON *message = message_new("exited");
    message_set_error(message, failure);
    program->handlers->tell(program->context, message, VIEW(""));
}

static void explain_exposure(const struct mcp_program *program, const char *path, struct error *err)
{
    record_refusal(program, "built-in", "a protected path appeared or was replaced");
    error_format(
        err, ERROR_FAILED,
        "it was stopped because the protected path %s appeared or was replaced, and only a new sandbox can shield it",
        path);
}

static bool check_reach(const struct mcp_program *program, struct error *err)
{
    const struct run *run = program->run;
    if (program->writes && run_mode(run) == MODE_PLAN) {
        record_refusal(program, "built-in", "mode: plan");
        return error_set(err, ERROR_DENIED, "it may write to the workspace, and plan mode lets nothing do that");
    }
    AUTO_FREE char *path = program->process ? run->parts->sandbox->exposed(program->process) : NULL;
    if (path)
        explain_exposure(program, path, err);
    return !path;
}

/* It gets no time to end by itself, and nothing more that it writes is read. */
void mcp_program_inspect(void *context)
{
    struct mcp_program *program = context;
    struct error err;
    if (!program->process || program->halted || check_reach(program, &err))
        return;
    program->halted = true;
    program->run->parts->sandbox->stop(program->process);
    if (program->server)
        program->handlers->unfit(program->context, &err);
}

static void on_output(void *context, int stream, struct view bytes)
{
    struct mcp_program *program = context;
    if (!program->server)
        return;
    if (stream == 1) {
        program->handlers->tell(program->context, message_new("output"), bytes);
        return;
    }
    buf_append(&program->log, bytes);
    buf_consume(&program->log, program->log.len - size_min(program->log.len, LOG_BYTES));
    cJSON *message = message_new("logged");
    json_set_integer(message, "bytes", (int64_t)bytes.len);
    program->handlers->tell(program->context, message, VIEW(""));
}

static void explain_exit(struct error *err, const struct mcp_program *program, int exit_code, struct view blocked)
{
    AUTO_BUF struct buf masked = {0};
    secrets_mask(&masked, run_secrets(program->run), buf_view(&program->log));
    struct view log = view_trim(buf_view(&masked));
    log = view_from(log, utf8_floor(log, log.len - size_min(log.len, QUOTED_LOG_BYTES)));
    error_format(err, ERROR_FAILED, "it exited with status %d. %.*s%s%.*s", exit_code, VIEW_ARGS(blocked),
                 log.len ? "Its last words: " : "It gave no reason.", VIEW_ARGS(log));
}

static void on_ended(void *context, struct ending *ending)
{
    struct mcp_program *program = context;
    bool ran = ending->outcome != OUTCOME_NOT_RUN;
    AUTO_BUF struct buf blocked = {0};
    program->process = NULL;
    jobs_remove_lookout(program->run, &program->lookout);
    if (*ending->exposed && program->server) {
        struct error why;
        explain_exposure(program, ending->exposed, &why);
        program->handlers->unfit(program->context, &why);
    }
    watch_cancel(&program->grace);
    proxy_close(program->proxy, &blocked);
    cJSON *event = action_event(&program->action, EVENT_EXEC_END);
    json_set_string(event, "server", program->name);
    json_set_string(event, "outcome", execution_outcome_names[ending->outcome]);
    json_set_integer(event, "exit_code", ran ? ending->exit_code : EXIT_NOT_RUN);
    json_set_integer(event, "duration_ms", clock_steady_ms() - program->started_ms);
    events_emit(run_events(program->run), event, VIEW(""));
    landing_record_direct(program->run, program->action.number, &ending->changes);
    struct error err = ending->failure;
    if (ran)
        explain_exit(&err, program, ending->exit_code, buf_view(&blocked));
    action_finish(&program->action, &err);
}

static void on_listening(void *context, int fd, uint16_t host_port)
{
    proxy_listen(((struct mcp_program *)context)->proxy, fd, host_port);
}

static void on_attempted(void *context, const char *address, uint16_t port)
{
    proxy_attempted(((struct mcp_program *)context)->proxy, address, port);
}

static void flush(struct mcp_program *program)
{
    struct error err;
    if (!program->process || program->unsent.len == 0)
        return;
    if (!program->run->parts->sandbox->feed(program->process, buf_view(&program->unsent), &err))
        tell_exit(program, &err);
    buf_free(&program->unsent);
}

static bool record_start(struct mcp_program *program, struct error *err)
{
    struct run *run = program->run;
    if (program->unproven.message[0]) {
        *err = program->unproven;
        return false;
    }
    if (!run->parts->sandbox->feed) {
        record_refusal(program, "built-in", "this sandbox cannot confine a server");
        return error_set(err, ERROR_NO_SANDBOX, "this sandbox cannot confine a stdio server, so it is not started");
    }
    if (!check_reach(program, err))
        return false;
    struct judgement direct = {0};
    if (program->writes && !policy_permits_sandbox(run_policy(run), TIER_DIRECT, &direct.why)) {
        record_refusal(program, direct.why.layer, direct.why.rule);
        return error_set(err, ERROR_DENIED,
                         "it would write to the workspace directly, which the policy's sandbox.atLeast forbids");
    }
    cJSON *event = action_event(&program->action, EVENT_EXEC_START);
    json_set_string(event, "server", program->name);
    json_set_string(event, "command", program->line);
    json_set_string(event, "access", program->server->writes ? "direct" : "read_only");
    json_set_string(event, "network", program->server->hosts.count ? proxy_access_name(run) : "none");
    return events_record(run_events(run), event, err) &&
           (!program->server->writes || events_sync(run_events(run), err));
}

static void open_proxy(struct mcp_program *program, struct launch *launch)
{
    const struct strings *hosts = &program->server->hosts;
    for (size_t i = 0; i < hosts->count; i++)
        grants_add(&program->hosts, GRANT_HOST, view_of(hosts->items[i]));
    struct proxy_setup setup = {
        .parent = &program->action, .boundary = "mcp", .program = program->name, .listed = &program->hosts};
    program->proxy = proxy_open(&setup, launch);
}

static void perform(struct action *action)
{
    static const struct process_handlers handlers = {
        .output = on_output, .ended = on_ended, .listening = on_listening, .attempted = on_attempted};
    struct mcp_program *program = action->owner;
    struct run *run = action->run;
    const struct mcp_server *server = program->server;
    struct ending ending = {0};
    if (!record_start(program, &ending.failure)) {
        action_finish(action, &ending.failure);
        return;
    }
    struct launch_server own = {server->name, &server->arguments, &server->variables, server->folder};
    struct launch launch = {
        .server = &own, .access = server->writes ? ACCESS_DIRECT : ACCESS_READ_ONLY, .lasting = true};
    tracked_pin(run);
    open_proxy(program, &launch);
    program->lookout = (struct lookout){.inspect = mcp_program_inspect, .context = program, .writes = program->writes};
    jobs_add_lookout(run, &program->lookout);
    program->started_ms = clock_steady_ms();
    program->process = run->parts->sandbox->launch(run->sandbox, &launch, &handlers, program, &ending.failure);
    if (program->process)
        flush(program);
    else
        on_ended(program, &ending);
}

static void on_probed(void *context, const struct error *failure)
{
    struct mcp_program *program = context;
    if (failure)
        program->unproven = *failure;
    action_decide(&program->action);
}

static void prepare(struct action *action)
{
    struct mcp_program *program = action->owner;
    program->waiter = (struct probe_waiter){.proven = on_probed, .context = program};
    boundaries_require(action->run, &program->waiter);
}

static void on_grace_over(void *context, int detail)
{
    (void)detail;
    struct mcp_program *program = context;
    program->grace = NULL;
    program->run->parts->sandbox->stop(program->process);
}

static void stop(struct action *action)
{
    struct mcp_program *program = action->owner;
    if (program->process) {
        action->run->parts->sandbox->end_input(program->process);
        program->grace = loop_timer(run_loop(action->run), GRACE_MS, on_grace_over, program);
        return;
    }
    struct error err;
    error_format(&err, ERROR_INTERRUPTED, "it was stopped before it started");
    boundaries_forget(action->run, &program->waiter);
    action_finish(action, &err);
}

static void finished(struct action *action, const struct error *failure)
{
    struct mcp_program *program = action->owner;
    program->acting = false;
    tell_exit(program, failure);
    free_if_unused(program);
}

void mcp_program_feed(struct mcp_program *program, struct view bytes)
{
    if (!program->acting)
        return;
    buf_append(&program->unsent, bytes);
    flush(program);
}

void mcp_program_close(struct mcp_program **program)
{
    struct mcp_program *closing = *program;
    if (!closing)
        return;
    *program = NULL;
    closing->server = NULL;
    if (!closing->acting)
        free_if_unused(closing);
    else if (!closing->action.stopping)
        action_stop(&closing->action);
}

struct mcp_program *mcp_program_start(struct run *run, const struct mcp_server *server,
                                      const struct mcp_program_handlers *handlers, void *context)
{
    static const struct action_ops acting = {
        .prepare = prepare, .perform = perform, .stop = stop, .finished = finished};
    AUTO_BUF struct buf line = {0};
    AUTO_BUF struct buf masked = {0};
    strings_join(&line, &server->arguments, " ");
    secrets_mask(&masked, run_secrets(run), buf_view(&line));
    struct mcp_program *program = memory_new(1, sizeof *program);
    *program = (struct mcp_program){.run = run,
                                    .handlers = handlers,
                                    .context = context,
                                    .server = server,
                                    .action = {.ops = &acting, .owner = program, .lasting = true},
                                    .acting = true,
                                    .writes = server->writes,
                                    .name = string_copy(server->name),
                                    .line = buf_take(&masked)};
    action_add(&program->action,
               (struct effect){.kind = EFFECT_EXECUTE, .text = program->line, .server = program->name});
    action_submit(run_actions(run), &program->action);
    return program;
}

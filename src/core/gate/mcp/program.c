#include "core/gate/mcp/program.h"

#include "core/base/utf8.h"
#include "core/gate/commands/execution.h"
#include "core/gate/refusals.h"
#include "core/os/file.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

enum { LOG_BYTES = 4096, QUOTED_LOG_BYTES = 400, READ_BYTES = 65536, MAX_LAST_READS = 32 };
#define MAX_UNSENT MIB(32)

struct mcp_pipe {
    struct mcp_program *program;
    int fd;
    struct watch *watch; /* NULL unless it is open */
};

struct mcp_program {
    struct run *run;
    const struct mcp_program_handlers *handlers;
    void *context;
    const struct mcp_server *server; /* NULL once it is closed */
    struct execution *execution;     /* NULL once it has ended */
    struct launch_server launch;
    char *name;
    struct grants hosts;
    struct mcp_pipe pipes[3];
    struct buf unsent;
    struct buf log; /* the end of its standard error */
};

static void program_free_if_unused(struct mcp_program *program)
{
    if (program->server || program->execution)
        return;
    buf_free(&program->unsent);
    buf_free(&program->log);
    grants_free(&program->hosts);
    free(program->name);
    free(program);
}

static void record_refusal(const struct mcp_program *program, const char *layer, const char *rule)
{
    cJSON *event = refusals_event(&program->execution->action, effect_kind_name(EFFECT_EXECUTE), layer, rule);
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

static bool program_refuse_plan_mode(const struct mcp_program *program, struct error *err)
{
    record_refusal(program, "built-in", "mode: plan");
    return error_set(err, ERROR_DENIED, "it may write to the workspace, and plan mode lets nothing do that");
}

static void program_on_unfit(struct execution *execution, enum unfitness why, const char *path)
{
    struct mcp_program *program = execution->owner;
    struct error err;
    if (why == UNFIT_PLAN_MODE) {
        program_refuse_plan_mode(program, &err);
    } else {
        record_refusal(program, "built-in", "a protected path appeared or was replaced");
        error_format(&err, ERROR_FAILED,
                     "it was stopped because the protected path %s appeared or was replaced, and only a new sandbox "
                     "can shield it",
                     path);
    }
    if (program->server)
        program->handlers->unfit(program->context, &err);
}

static void on_output(struct mcp_program *program, int stream, struct view bytes)
{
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

static void program_close_pipe(struct mcp_pipe *pipe)
{
    if (pipe->watch)
        fd_close(&pipe->fd);
    watch_cancel(&pipe->watch);
}

static bool program_read(struct mcp_pipe *pipe)
{
    char bytes[READ_BYTES];
    ssize_t count = read(pipe->fd, bytes, sizeof bytes);
    if (count == 0 || (count < 0 && errno != EAGAIN && errno != EINTR))
        program_close_pipe(pipe);
    if (count > 0)
        on_output(pipe->program, (int)(pipe - pipe->program->pipes), (struct view){bytes, (size_t)count});
    return count > 0;
}

static void program_on_pipe(void *context, int events)
{
    (void)events;
    struct mcp_pipe *pipe = context;
    struct buf *unsent = &pipe->program->unsent;
    if (pipe != pipe->program->pipes) {
        program_read(pipe);
        return;
    }
    ssize_t count = write(pipe->fd, buf_string(unsent), unsent->len);
    if (count > 0)
        buf_consume(unsent, (size_t)count);
    watch_set_events(pipe->watch, unsent->len ? POLLOUT : 0);
    if (count < 0 && errno != EAGAIN && errno != EINTR)
        program_close_pipe(pipe);
}

static void program_take_pipes(struct execution *execution, int pipes[3])
{
    struct mcp_program *program = execution->owner;
    for (size_t i = 0; i < COUNT_OF(program->pipes); i++) {
        struct mcp_pipe *pipe = &program->pipes[i];
        *pipe = (struct mcp_pipe){.program = program, .fd = pipes[i]};
        pipe->watch = loop_descriptor(run_loop(program->run), pipe->fd, i ? POLLIN : POLLOUT, program_on_pipe, pipe);
    }
}

static void program_close_input(struct execution *execution)
{
    struct mcp_program *program = execution->owner;
    if (program->pipes[0].watch)
        program_on_pipe(&program->pipes[0], POLLOUT);
    program_close_pipe(&program->pipes[0]);
}

static void program_on_leaving(struct execution *execution)
{
    struct mcp_program *program = execution->owner;
    for (size_t i = 0; i < COUNT_OF(program->pipes); i++) {
        struct mcp_pipe *pipe = &program->pipes[i];
        for (int reads = 0; i > 0 && pipe->watch && reads < MAX_LAST_READS && program_read(pipe);)
            reads++;
        program_close_pipe(pipe);
    }
}

static bool program_check(struct execution *execution, struct error *err)
{
    struct mcp_program *program = execution->owner;
    struct run *run = program->run;
    bool writes = program->server->writes;
    if (!launcher_kind(run)->loopback) {
        record_refusal(program, "built-in", "this sandbox cannot confine a server");
        return error_set(err, ERROR_NO_SANDBOX, "this sandbox cannot confine a stdio server, so it is not started");
    }
    if (writes && run_mode(run) == MODE_PLAN)
        return program_refuse_plan_mode(program, err);
    struct judgement direct = {0};
    if (writes && !policy_permits_sandbox(run_policy(run), TIER_DIRECT, &direct.why)) {
        record_refusal(program, direct.why.layer, direct.why.rule);
        return error_set(err, ERROR_DENIED,
                         "it would write to the workspace directly, which the policy's sandbox.atLeast forbids");
    }
    return true;
}

static void program_conclude(struct execution *execution, const struct error *failure)
{
    struct mcp_program *program = execution->owner;
    struct error err;
    if (!failure)
        explain_exit(&err, program, execution->exit_code, buf_view(&execution->blocked));
    execution->action.stopping = true;
    if (execution->exposed && program->server)
        program->handlers->unfit(program->context,
                                 failure ? failure : &(struct error){ERROR_FAILED, "it could not be inspected"});
    tell_exit(program, failure ? failure : &err);
    program->execution = NULL;
    program_free_if_unused(program);
}

void mcp_program_feed(struct mcp_program *program, struct view bytes)
{
    struct error err;
    if (!buf_append_capped(&program->unsent, bytes, MAX_UNSENT, "the input that it has not read", &err))
        tell_exit(program, &err);
    if (program->pipes[0].watch)
        watch_set_events(program->pipes[0].watch, POLLOUT);
}

int64_t mcp_program_action(const struct mcp_program *program)
{
    const struct execution *execution = program ? program->execution : NULL;
    return execution && execution->sandboxed.launched ? execution->action.number : 0;
}

void mcp_program_close(struct mcp_program **program)
{
    struct mcp_program *closing = *program;
    if (!closing)
        return;
    *program = NULL;
    closing->server = NULL;
    if (!closing->execution)
        program_free_if_unused(closing);
    else if (!closing->execution->action.stopping)
        action_stop(&closing->execution->action);
}

struct mcp_program *mcp_program_start(struct run *run, const struct mcp_server *server,
                                      const struct mcp_program_handlers *handlers, void *context)
{
    AUTO_BUF struct buf line = {0};
    AUTO_BUF struct buf masked = {0};
    strings_join(&line, &server->arguments, " ");
    secrets_mask(&masked, run_secrets(run), buf_view(&line));
    struct mcp_program *program = memory_new(1, sizeof *program);
    struct execution *execution = execution_new(run, buf_string(&masked), 0);
    *program = (struct mcp_program){.run = run,
                                    .handlers = handlers,
                                    .context = context,
                                    .server = server,
                                    .execution = execution,
                                    .name = string_copy(server->name)};
    program->launch = (struct launch_server){program->name, &server->arguments, &server->variables, server->folder};
    for (size_t i = 0; i < server->hosts.count; i++)
        grants_add(&program->hosts, GRANT_HOST, view_of(server->hosts.items[i]));
    execution->owner = program;
    execution->check = program_check;
    execution->take_pipes = program_take_pipes;
    execution->unfit = program_on_unfit;
    execution->asked_to_end = program_close_input;
    execution->leaving = program_on_leaving;
    execution->conclude = program_conclude;
    execution->launch = (struct launch){
        .server = &program->launch, .access = server->writes ? ACCESS_DIRECT : ACCESS_READ_ONLY, .lasting = true};
    execution->network = (struct proxy_setup){
        .parent = &execution->action, .boundary = "mcp", .program = program->name, .listed = &program->hosts};
    execution->action.lasting = true;
    execution->action.effects[0].server = program->name;
    action_submit(run_actions(run), &execution->action);
    return program;
}

#include "core/gate/mcp/program.h"

#include "core/gate/commands/execution.h"
#include "core/gate/refusals.h"
#include "core/os/file.h"
#include "core/proto/fields.h"

#include <fcntl.h>
#include <stdlib.h>

struct mcp_program {
    struct run *run;
    const struct mcp_program_handlers *handlers;
    void *context;
    const struct mcp_server *server; /* NULL once it is closed */
    struct execution *execution;     /* NULL once it has ended */
    char *name;
    struct grants hosts;
    int outputs[2]; /* never read: they spare it a broken pipe while it ends after its worker */
};

static void program_free_if_unused(struct mcp_program *program)
{
    if (program->server || program->execution)
        return;
    fd_close(&program->outputs[0]);
    fd_close(&program->outputs[1]);
    grants_free(&program->hosts);
    free(program->name);
    free(program);
}

static void program_record_refusal(const struct mcp_program *program, const char *layer, const char *rule)
{
    cJSON *event = refusals_event(&program->execution->action, effect_kind_name(EFFECT_EXECUTE), layer, rule);
    json_set_string(event, "server", program->name);
    events_emit(run_events(program->run), event, VIEW(""));
}

static bool program_refuse_plan_mode(const struct mcp_program *program, struct error *err)
{
    program_record_refusal(program, "built-in", "mode: plan");
    return error_set(err, ERROR_DENIED, "it may write to the workspace, and plan mode lets nothing do that");
}

static void program_on_unfit(struct execution *execution, enum unfitness why, const char *path)
{
    struct mcp_program *program = execution->owner;
    struct error err;
    if (why == UNFIT_PLAN_MODE) {
        program_refuse_plan_mode(program, &err);
    } else {
        program_record_refusal(program, "built-in", "a protected path appeared or was replaced");
        error_format(&err, ERROR_FAILED,
                     "it was stopped because the protected path %s appeared or was replaced, and only a new sandbox "
                     "can shield it",
                     path);
    }
    if (program->server)
        program->handlers->unfit(program->context, &err);
}

static void program_take_pipes(struct execution *execution, int pipes[3])
{
    struct mcp_program *program = execution->owner;
    for (size_t i = 0; i < COUNT_OF(program->outputs); i++)
        program->outputs[i] = fcntl(pipes[i + 1], F_DUPFD_CLOEXEC, 0);
    if (program->server)
        program->handlers->launched(program->context, pipes);
    else
        for (size_t i = 0; i < 3; i++)
            fd_close(&pipes[i]);
}

static bool program_check(struct execution *execution, struct error *err)
{
    struct mcp_program *program = execution->owner;
    struct run *run = program->run;
    bool writes = program->server->writes;
    if (!launcher_kind(run)->loopback) {
        program_record_refusal(program, "built-in", "this sandbox cannot confine a server");
        return error_set(err, ERROR_NO_SANDBOX, "this sandbox cannot confine a stdio server, so it is not started");
    }
    if (writes && run_mode(run) == MODE_PLAN)
        return program_refuse_plan_mode(program, err);
    struct judgement direct = {0};
    if (writes && !policy_permits_sandbox(run_policy(run), TIER_DIRECT, &direct.why)) {
        program_record_refusal(program, direct.why.layer, direct.why.rule);
        return error_set(err, ERROR_DENIED,
                         "it would write to the workspace directly, which the policy's sandbox.atLeast forbids");
    }
    return true;
}

static void program_conclude(struct execution *execution, const struct error *failure)
{
    struct mcp_program *program = execution->owner;
    struct error err;
    if (failure)
        err = *failure;
    else if (execution->exposed)
        error_format(&err, ERROR_FAILED, "it could not be inspected");
    else
        error_format(&err, ERROR_FAILED, "it exited with status %d. %s", execution->exit_code,
                     buf_string(&execution->blocked));
    execution->action.stopping = true;
    if (program->server && execution->exposed)
        program->handlers->unfit(program->context, &err);
    else if (program->server)
        program->handlers->ended(program->context, &err, !failure);
    program->execution = NULL;
    program_free_if_unused(program);
}

int64_t mcp_program_action(const struct mcp_program *program)
{
    const struct execution *execution = program ? program->execution : NULL;
    return execution && execution->launched ? execution->action.number : 0;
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
                                    .outputs = {-1, -1},
                                    .name = string_copy(server->name)};
    field_add(&execution->program, view_of(server->folder));
    launch_add_list(&execution->program, &server->arguments);
    launch_add_list(&execution->program, &server->variables);
    for (size_t i = 0; i < server->hosts.count; i++)
        grants_add(&program->hosts, GRANT_HOST, view_of(server->hosts.items[i]));
    execution->owner = program;
    execution->check = program_check;
    execution->take_pipes = program_take_pipes;
    execution->unfit = program_on_unfit;
    execution->conclude = program_conclude;
    execution->server = program->name;
    execution->access = server->writes ? ACCESS_DIRECT : ACCESS_READ_ONLY;
    execution->lasting = true;
    execution->network = (struct proxy_setup){
        .parent = &execution->action, .boundary = "mcp", .program = program->name, .listed = &program->hosts};
    execution->action.lasting = true;
    execution->action.effects[0].server = program->name;
    action_submit(run_actions(run), &execution->action);
    return program;
}

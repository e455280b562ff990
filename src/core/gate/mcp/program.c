#include "core/gate/mcp/program.h"

#include "core/gate/commands/execution.h"
#include "core/gate/refusals.h"
#include "core/os/file.h"

#include <fcntl.h>
#include <stdlib.h>

struct mcp_program {
    struct mcp_member *member;
    mcp_unfit *unfit;            /* NULL once it is closed */
    struct execution *execution; /* NULL once it has ended */
    int outputs[2];              /* never read: they spare it a broken pipe while it ends after its worker */
};

#define PLAN_MODE_REFUSAL "it may write to the workspace, and plan mode lets nothing do that"

static void program_record_refusal(const struct execution *execution, const char *layer, const char *rule)
{
    cJSON *event = refusals_event(&execution->action, effect_kind_name(EFFECT_EXECUTE), layer, rule);
    json_set_string(event, "server", execution->server);
    events_emit(run_events(execution->action.run), event, VIEW(""));
}

static void program_on_unfit(struct execution *execution, enum unfitness why, const char *path)
{
    struct mcp_program *program = execution->owner;
    struct error err = {ERROR_DENIED, PLAN_MODE_REFUSAL};
    if (why != UNFIT_PLAN_MODE)
        error_format(&err, ERROR_FAILED,
                     "it was stopped because the protected path %s appeared or was replaced, and only a new sandbox "
                     "can shield it",
                     path);
    program_record_refusal(execution, "built-in",
                           why == UNFIT_PLAN_MODE ? "mode: plan" : "a protected path appeared or was replaced");
    if (program->unfit)
        program->unfit(program->member, &err);
}

static void program_take_pipes(struct execution *execution, int pipes[3])
{
    struct mcp_program *program = execution->owner;
    for (size_t i = 0; i < COUNT_OF(program->outputs); i++)
        program->outputs[i] = fcntl(pipes[i + 1], F_DUPFD_CLOEXEC, 0);
    const struct mcp_link *link = program->member->link;
    bool wanted = program->unfit && link->connection;
    for (size_t i = 0; i < 3; i++)
        if (wanted)
            peer_attach_descriptor(worker_peer(link->worker), pipes[i]);
        else
            fd_close(&pipes[i]);
    if (wanted)
        order_send(link->connection, message_new("launched"), VIEW(""));
}

static bool program_check(struct execution *execution, struct error *err)
{
    const struct run *run = execution->action.run;
    const struct mcp_program *program = execution->owner;
    bool writes = json_true(program->member->declared, "writes");
    struct ruling why;
    if (!launcher_kind(run)->loopback) {
        program_record_refusal(execution, "built-in", "this sandbox cannot confine a server");
        return error_set(err, ERROR_NO_SANDBOX, "this sandbox cannot confine a stdio server, so it is not started");
    }
    if (writes && run_mode(run) == MODE_PLAN) {
        program_record_refusal(execution, "built-in", "mode: plan");
        return error_set(err, ERROR_DENIED, PLAN_MODE_REFUSAL);
    }
    if (writes && !policy_permits_sandbox(run_policy(run), TIER_DIRECT, &why)) {
        program_record_refusal(execution, why.layer, why.rule);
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
    if (program->unfit && execution->exposed) {
        program->unfit(program->member, &err);
    } else if (program->unfit && program->member->link->connection) {
        cJSON *message = message_new("ended");
        mcp_mask_error(&err, program->member->run, &err);
        message_set_error(message, &err);
        json_set_bool(message, "exited", !failure);
        order_send(program->member->link->connection, message, VIEW(""));
    }
    fd_close(&program->outputs[0]);
    fd_close(&program->outputs[1]);
    program->execution = NULL;
    if (!program->unfit)
        free(program);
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
    closing->unfit = NULL;
    if (!closing->execution)
        free(closing);
    else if (!closing->execution->action.stopping)
        action_stop(&closing->execution->action);
}

void mcp_program_start(struct mcp_member *member, mcp_unfit *unfit)
{
    AUTO_BUF struct buf line = {0};
    secrets_mask(&line, run_secrets(member->run), member->target);
    struct mcp_program *program = member->link->program = memory_new(1, sizeof *program);
    struct execution *execution = execution_new(member->run, buf_string(&line), 0);
    *program = (struct mcp_program){.member = member, .unfit = unfit, .execution = execution, .outputs = {-1, -1}};
    buf_append(&execution->program, member->details);
    execution->owner = program;
    execution->check = program_check;
    execution->take_pipes = program_take_pipes;
    execution->unfit = program_on_unfit;
    execution->conclude = program_conclude;
    execution->server = execution->action.effects[0].server = member->name;
    execution->access = json_true(member->declared, "writes") ? ACCESS_DIRECT : ACCESS_READ_ONLY;
    execution->lasting = execution->action.lasting = true;
    execution->network = (struct proxy_setup){
        .parent = &execution->action, .boundary = "mcp", .program = member->name, .listed = &member->hosts};
    action_submit(run_actions(member->run), &execution->action);
}

#include "core/gate/commands/commands.h"

#include "core/gate/changes/review.h"
#include "core/gate/changes/undo_steps.h"
#include "core/gate/commands/execution.h"
#include "core/gate/commands/jobs.h"

enum { DEFAULT_TIMEOUT_S = 120, MAX_TIMEOUT_S = 3600, PERSON_TIMEOUT_S = 24 * 3600 };

static void commands_conclude_for_agent(struct execution *execution, const struct error *failure)
{
    AUTO_BUF struct buf text = {0};
    excerpt_write(&text, &execution->output.for_model);
    cJSON *fields = execution_add_ending(json_new_object(), execution);
    json_set_string(fields, "access", access_names[execution->access]);
    json_set_bool(fields, "git_withheld", execution_runs_git(execution->line) && !execution->git_writable);
    json_set_view(fields, "blocked", buf_view(&execution->blocked));
    json_set_view(fields, "landed", view_trim(buf_view(&execution->landed)));
    if (execution->refusal.message[0])
        message_set_error(json_set(fields, "refusal", json_new_object()), &execution->refusal);
    if (execution->discarded)
        json_set_view(json_set(fields, "discarded", json_new_object()), "sent", buf_view(&execution->sent));
    request_reply(execution->owner, failure, fields, buf_view(&text));
}

static void commands_describe(const struct execution *execution, cJSON *request)
{
    json_set_string(request, "reason", json_string(request_json(execution->owner), "reason"));
}

/* Nothing lands from a turn that has been cut short. */
static void commands_on_leaving(struct execution *execution)
{
    execution->interrupted = agent_turn(request_agent(execution->owner))->stopped != NULL;
}

void commands_serve_agent(struct request *request)
{
    struct run *run = request_run(request);
    if (json_true(request_json(request), "background")) {
        jobs_serve_start(request);
        return;
    }
    const char *line = json_text(request_json(request), "command");
    struct error err;
    if (!execution_check_line(line, &err)) {
        request_refuse(request, &err);
        return;
    }
    int64_t timeout_s = json_integer(request_json(request), "timeout_s", 0);
    if (timeout_s <= 0)
        timeout_s = DEFAULT_TIMEOUT_S;
    struct execution *execution = execution_new(run, line, timeout_s < MAX_TIMEOUT_S ? timeout_s : MAX_TIMEOUT_S);
    execution->describe = commands_describe;
    execution->leaving = commands_on_leaving;
    execution->conclude = commands_conclude_for_agent;
    execution->owner = request;
    execution->action.origin = request_origin(request);
    action_submit(run_actions(run), &execution->action);
}

static void commands_conclude_for_person(struct execution *execution, const struct error *failure)
{
    /* A denial has been shown as a violation already. */
    if (failure && failure->kind != ERROR_DENIED)
        events_error(run_events(execution->action.run), execution->action.number, failure);
}

static void commands_conclude_exec(struct execution *execution, const struct error *failure)
{
    struct run *run = execution->action.run;
    struct error err;
    error_format(&err, ERROR_TIMEOUT, "the command was stopped before it ended");
    if (!failure && execution->refusal.message[0])
        failure = &execution->refusal;
    if (failure)
        run_end(run, error_status(failure) == STATUS_POLICY ? "policy" : "error", EXIT_NOT_RUN, failure);
    else if (execution->outcome == OUTCOME_EXITED)
        review_end_run(run, "done", execution->exit_code, NULL);
    else
        run_fail(run, &err);
}

void commands_serve_person(struct run *run, const char *line)
{
    bool exec = run_options(run)->command == COMMAND_EXEC;
    struct error err;
    if (!execution_check_line(line, &err)) {
        if (exec)
            run_end(run, "error", EXIT_NOT_RUN, &err);
        else
            events_error(run_events(run), 0, &err);
        return;
    }
    struct execution *execution = execution_new(run, line, PERSON_TIMEOUT_S);
    /* A script may be what calls `exec`, so there the mode decides, as it does for the model. */
    execution->action.origin.who = exec ? BY_RUN : BY_PERSON;
    execution->action.origin.step = undo_start_step(run, line);
    execution->output.whole = exec;
    execution->conclude = exec ? commands_conclude_exec : commands_conclude_for_person;
    action_submit(run_actions(run), &execution->action);
}

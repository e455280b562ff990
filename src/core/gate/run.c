#include "core/gate/run.h"

#include "core/gate/run_state.h"

struct run_parts *run_parts(const struct run *run)
{
    return &run->self->parts;
}

struct loop *run_loop(const struct run *run)
{
    return run->loop;
}

const struct options *run_options(const struct run *run)
{
    return run->options;
}

const struct strings *run_arguments(const struct run *run)
{
    return run->arguments;
}

bool run_is_headless(const struct run *run)
{
    return options_are_headless(run->options);
}

const struct run_folders *run_folders(const struct run *run)
{
    return &run->folders;
}

const struct run_config *run_config(const struct run *run)
{
    return &run->config;
}

const struct policy *run_policy(const struct run *run)
{
    return run->policy;
}

struct view run_policy_files(const struct run *run)
{
    return run->policy_files;
}

struct grants *run_grants(const struct run *run)
{
    return &run->self->grants;
}

struct secrets *run_secrets(const struct run *run)
{
    return &run->self->secrets;
}

enum mode run_mode(const struct run *run)
{
    return run->mode;
}

void run_set_mode(struct run *run, enum mode mode)
{
    run->mode = mode;
}

struct endpoint *run_endpoint(const struct run *run)
{
    return &run->self->endpoint;
}

const char *run_root(const struct run *run)
{
    return run->root;
}

const char *run_id(const struct run *run)
{
    return run->id;
}

const char *run_scratch(const struct run *run)
{
    return run->scratch;
}

const char *run_helpers(const struct run *run)
{
    return run->helpers ? run->helpers : run->folders.helpers;
}

struct events *run_events(const struct run *run)
{
    return run->events;
}

struct actions *run_actions(const struct run *run)
{
    return run->actions;
}

struct budget *run_budget(const struct run *run)
{
    return run->budget;
}

bool run_journal_is_whole(const struct run *run)
{
    return !run->journal_failing;
}

void run_describe_settings(const struct run *run, cJSON *event)
{
    json_set_string(event, "mode", mode_names[run->mode]);
    if (!run->endpoint.model)
        return;
    AUTO_BUF struct buf origin = {0};
    url_write_origin(&origin, &run->endpoint.url);
    json_set_string(event, "provider", run->endpoint.provider);
    json_set_string(event, "model", run->endpoint.model);
    json_set_view(event, "origin", buf_view(&origin));
}

struct run_outcome *run_outcome(struct run *run)
{
    return &run->outcome;
}

void run_set_output(struct run *run, const char *text)
{
    string_replace(&run->outcome.output, text);
}

void run_end(struct run *run, const char *stop_reason, int status, const struct error *failure)
{
    if (run->outcome.stop_reason)
        return;
    actions_refuse_new(run->actions);
    run->outcome.stop_reason = stop_reason;
    run->outcome.status = status;
    if (failure)
        run->outcome.failure = *failure;
}

void run_fail(struct run *run, const struct error *failure)
{
    /* Only the run's own time limit comes here; an endpoint that times out ends its turn as an error. */
    enum status status = failure->kind == ERROR_TIMEOUT ? STATUS_LIMIT : error_status(failure);
    const char *stop_reason = status == STATUS_POLICY ? "policy" : "error";
    if (status == STATUS_LIMIT)
        stop_reason = error_kind_name(failure->kind);
    run_end(run, stop_reason, (int)status, failure);
}

const char *run_stop_reason(const struct run *run)
{
    return run->outcome.stop_reason;
}

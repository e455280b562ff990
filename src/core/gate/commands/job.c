#include "core/gate/commands/job.h"

#include "core/gate/changes/undo_steps.h"
#include "core/gate/network/publication.h"
#include "core/gate/refusals.h"

#include <stdlib.h>

enum { LONGEST_S = 7 * 24 * 3600 };
#define UNREAD_BYTES KIB(30)

static void job_on_running(struct execution *execution)
{
    struct job *job = execution->owner;
    job->running = true;
    job->progressed(job);
}

static void job_on_output(void *context, struct view bytes)
{
    struct job *job = context;
    excerpt_add(&job->unread, bytes);
    job->progressed(job);
}

static bool job_prepare(struct execution *execution, struct error *err)
{
    struct job *job = execution->owner;
    for (size_t i = 0; i < job->port_count; i++) {
        if (publication_is_standing(job->run, job->ports[i].host.port))
            continue;
        job->publications[i] = publication_open(&execution->action, &job->ports[i], err);
        if (!job->publications[i])
            return false;
    }
    return true;
}

static void job_on_unfit(struct execution *execution, enum unfitness why, const char *path)
{
    struct job *job = execution->owner;
    if (why == UNFIT_PLAN_MODE) {
        string_replace(&job->stopped_because, "because plan mode lets nothing write to the workspace");
        return;
    }
    cJSON *event =
        refusals_event(&execution->action, "access", "built-in", "a protected path appeared or was replaced");
    json_set_view(event, "path", view_of(path));
    events_emit(run_events(job->run), event, VIEW(""));
    free(job->stopped_because);
    job->stopped_because =
        string_format("because the protected path %s appeared or was replaced, and only a new sandbox can "
                      "shield it. Its unread output was dropped; start it again",
                      path);
    events_notice(run_events(job->run), "warning", "Job %lld was stopped %s.", (long long)job->id,
                  job->stopped_because);
}

static void job_on_stale(struct execution *execution, const char *words)
{
    const struct job *job = execution->owner;
    agent_warn(job->agent, view_of(words));
    events_notice(run_events(job->run), "warning", "%s", words);
}

/* What it wrote belongs to the turn in which it ends, or else is a step of its own. */
static void job_on_leaving(struct execution *execution)
{
    struct job *job = execution->owner;
    const struct turn *turn = agent_turn(job->agent);
    if (execution->access == ACCESS_OVERLAY)
        execution->action.origin.step = turn->running ? turn->step : undo_start_step(job->run, execution->line);
    for (size_t i = 0; i < job->port_count; i++)
        proxy_close(job->publications[i]);
}

static void job_conclude(struct execution *execution, const struct error *failure)
{
    struct job *job = execution->owner;
    if (failure && !job->stopped_because)
        job->stopped_because = string_format("because %s", failure->message);
    cJSON *ending = json_set(job->facts, "ending", execution_add_ending(json_new_object(), execution));
    json_set_bool(ending, "exposed", execution->exposed);
    if (job->stopped_because)
        json_set_view(ending, "because", view_of(job->stopped_because));
    /* What an exposed job printed may come from the protected path, and so may the hosts and paths that it named. */
    if (execution->exposed) {
        excerpt_free(&job->unread);
        buf_free(&job->held_output);
        buf_free(&job->held_note);
    } else {
        json_set_view(ending, "blocked", buf_view(&execution->blocked));
        buf_append_string(&execution->landed, execution->refusal.message);
        json_set_view(ending, "changes", view_trim(buf_view(&execution->landed)));
    }
    job->ended(job, job->running ? NULL : failure);
}

static void job_describe(const struct execution *execution, cJSON *request)
{
    const struct job *job = execution->owner;
    json_set_string(request, "reason", json_string(request_json(job->request), "reason"));
    json_set_string(request, "once", "a background job, until it is stopped or Holdfast exits");
    if (job->port_count)
        json_set_string(request, "warning", "Every program on this machine can reach the port.");
}

static bool job_add_port(struct job *job, const cJSON *port, struct error *err)
{
    if (!cJSON_IsNumber(port) || port->valuedouble != port->valueint || port->valueint < 1 ||
        port->valueint > UINT16_MAX || job->port_count == JOB_MAX_PORTS)
        return error_set(err, ERROR_INVALID, "publish takes up to %d port numbers, from 1 to 65535", JOB_MAX_PORTS);
    for (size_t i = 0; i < job->port_count; i++)
        if (job->ports[i].host.port == port->valueint)
            return true;
    job->ports[job->port_count++] = publication_address((uint16_t)port->valueint);
    json_set_integer(json_get(job->facts, "ports"), NULL, port->valueint);
    return publication_check(job->run, (uint16_t)port->valueint, err);
}

static bool job_submit(struct job *job, struct error *err)
{
    const char *line = json_text(request_json(job->request), "command");
    const cJSON *port;
    cJSON_ArrayForEach(port, json_array(request_json(job->request), "publish"))
        if (!job_add_port(job, port, err))
            return false;
    if (!execution_check_line(line, err))
        return false;
    int64_t timeout_s = json_integer(request_json(job->request), "timeout_s", 0);
    struct execution *execution =
        execution_new(job->run, line, timeout_s > 0 && timeout_s < LONGEST_S ? timeout_s : LONGEST_S);
    job->execution = execution;
    execution->owner = job;
    execution->job = job->id;
    execution->describe = job_describe;
    execution->prepare = job_prepare;
    execution->running = job_on_running;
    execution->unfit = job_on_unfit;
    execution->stale = job_on_stale;
    execution->leaving = job_on_leaving;
    execution->conclude = job_conclude;
    execution->output.copy = job_on_output;
    execution->output.context = job;
    execution->lasting = true;
    execution->action.origin = request_origin(job->request);
    execution->action.origin.step = 0;
    for (size_t i = 0; i < job->port_count; i++)
        action_add(&execution->action, (struct effect){.kind = EFFECT_PUBLISH, .url = &job->ports[i]});
    action_submit(run_actions(job->run), &execution->action);
    return true;
}

void job_start(struct job *job)
{
    job->facts = json_new_object();
    json_set_integer(job->facts, "job", job->id);
    json_set_string(job->facts, "command", json_text(request_json(job->request), "command"));
    json_set(job->facts, "ports", json_new_array());
    job->unread.cap = UNREAD_BYTES;
    struct error err;
    if (!job_submit(job, &err))
        job->ended(job, &err);
}

void job_free(struct job *job)
{
    for (size_t i = 0; i < job->port_count; i++)
        url_free(&job->ports[i]);
    excerpt_free(&job->unread);
    buf_free(&job->held_output);
    buf_free(&job->held_note);
    json_free_variable(&job->facts);
    free(job->stopped_because);
    free(job);
}

#include "core/gate/commands/job.h"

#include "core/gate/draft.h"
#include "core/gate/refusals.h"

#include <stdlib.h>

enum { LONGEST_S = 7 * 24 * 3600 };
#define UNREAD_BYTES KIB(30)

static void job_on_running(struct execution *execution)
{
    struct job *job = execution->owner;
    job->running = true;
    job->handlers->stirred(job);
}

void job_hold_output(struct job *job)
{
    excerpt_write(&job->held_output, &job->unread);
    excerpt_free(&job->unread);
    job->unread = (struct excerpt){.cap = UNREAD_BYTES};
}

static void job_on_output(void *context, struct view bytes)
{
    struct job *job = context;
    excerpt_add(&job->unread, bytes);
    job->handlers->stirred(job);
}

/* A job could swap a folder below its own for a link, just as another's sandbox is being built on it. So could an MCP
 * server that writes. holdfast-sandbox follows no such link, but bwrap does where it has to make the root. */
static bool job_check_nesting(const struct job *job, const struct execution *other, struct error *err)
{
    const struct strings *theirs = other->launch.writable;
    if (other->launch.server && other->launch.access == ACCESS_DIRECT && job->folder_names.count)
        return error_set(err, ERROR_INVALID,
                         "no job can be given a folder while an MCP server may write to the workspace");
    for (size_t i = 0; theirs && other != job->execution && i < job->folder_names.count; i++) {
        const char *name = job->folder_names.items[i];
        for (size_t k = 0; k < theirs->count; k++)
            if (path_within(name, theirs->items[k]) && !string_equal(name, theirs->items[k]))
                return error_set(err, ERROR_INVALID, "job %lld can write in %s; ask for that folder, not for %s",
                                 (long long)other->job, theirs->items[k], name);
    }
    return true;
}

static bool job_prepare(struct execution *execution, struct error *err)
{
    struct job *job = execution->owner;
    for (const struct action *other = actions_first(run_actions(job->run)); other; other = other->next)
        if (execution_under_way(other) && !job_check_nesting(job, execution_under_way(other), err))
            return false;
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
    AUTO_BUF struct buf because = {0};
    if (why == UNFIT_PLAN_MODE) {
        string_replace(&job->stopped_because, "because plan mode lets nothing write to the workspace");
        return;
    }
    if (why == UNFIT_EXPOSED) {
        cJSON *event =
            refusals_event(&execution->action, "access", "built-in", "a protected path appeared or was replaced");
        json_set_view(event, "path", view_of(path));
        events_emit(run_events(job->run), event, VIEW(""));
        buf_format(&because,
                   "because the protected path %s appeared or was replaced, and only a new sandbox can shield it. Its "
                   "unread output was dropped; start it again",
                   path);
    } else {
        buf_format(&because, "because its folder %s was removed or moved; start it again", path);
    }
    string_replace(&job->stopped_because, buf_string(&because));
    events_notice(run_events(job->run), "warning", "Job %lld was stopped %s.", (long long)job->id,
                  job->stopped_because);
}

static void job_on_leaving(struct execution *execution)
{
    struct job *job = execution->owner;
    for (size_t i = 0; i < job->port_count; i++)
        publication_close(&job->publications[i]);
}

static void job_conclude(struct execution *execution, const struct error *failure)
{
    struct job *job = execution->owner;
    if (failure && !job->stopped_because)
        job->stopped_because = string_format("because %s", failure->message);
    job->ending = json_new_object();
    json_set_string(job->ending, "outcome", outcome_names[execution->outcome]);
    json_set_integer(job->ending, "exit_code", execution->exit_code);
    json_set_bool(job->ending, "exposed", execution->exposed);
    if (job->stopped_because)
        json_set_view(job->ending, "because", view_of(job->stopped_because));
    /* What an exposed job printed may come from the protected path, and so may the hosts and paths that it named. */
    if (execution->exposed) {
        job_hold_output(job);
        buf_free(&job->held_output);
        buf_free(&job->held_note);
    } else {
        json_set_view(job->ending, "blocked", buf_view(&execution->blocked));
    }
    job->execution = NULL;
    job->handlers->ended(job, job->running ? NULL : failure);
}

static void job_describe(const struct execution *execution, cJSON *request)
{
    const struct job *job = execution->owner;
    AUTO_BUF struct buf warning = {0};
    AUTO_BUF struct buf folders = {0};
    strings_join(&folders, &job->folder_names, ", ");
    json_set_string(request, "reason", json_string(job->asked, "reason"));
    json_set_string(request, "once", "a background job, until it is stopped or Holdfast exits");
    if (folders.len) {
        json_set_string(json_get(request, "sandbox"), "access", "direct");
        json_set_view(json_get(request, "sandbox"), "writable", buf_view(&folders));
        buf_append_string(&warning, "What it writes there is not reviewed, and cannot be undone. ");
    }
    if (job->port_count)
        buf_append_string(&warning, "Every program on this machine can reach the port.");
    if (warning.len)
        json_set_view(request, "warning", view_trim(buf_view(&warning)));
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
    return publication_check(job->run, (uint16_t)port->valueint, err);
}

static bool job_submit(struct job *job, struct error *err)
{
    const char *line = json_text(job->asked, "command");
    const cJSON *port;
    cJSON_ArrayForEach(port, json_array(job->asked, "publish"))
        if (!job_add_port(job, port, err))
            return false;
    if (!execution_check_line(line, err))
        return false;
    int64_t timeout_s = json_integer(job->asked, "timeout_s", 0);
    struct execution *execution =
        execution_new(job->run, line, timeout_s > 0 && timeout_s < LONGEST_S ? timeout_s : LONGEST_S);
    job->execution = execution;
    execution->owner = job;
    execution->job = job->id;
    execution->describe = job_describe;
    execution->prepare = job_prepare;
    execution->running = job_on_running;
    execution->unfit = job_on_unfit;
    execution->leaving = job_on_leaving;
    execution->conclude = job_conclude;
    execution->output.copy = job_on_output;
    execution->output.context = job;
    execution->launch = (struct launch){.writable = &job->folder_names, .lasting = true, .keep_caches = true};
    execution->action.origin = request_origin(job->request);
    execution->action.origin.step = 0;
    for (size_t i = 0; i < job->folder_names.count; i++)
        action_add(&execution->action, (struct effect){.kind = EFFECT_OPEN_FOLDER, .place = &job->folders[i]});
    for (size_t i = 0; i < job->port_count; i++)
        action_add(&execution->action, (struct effect){.kind = EFFECT_PUBLISH, .url = &job->ports[i]});
    action_submit(run_actions(job->run), &execution->action);
    return true;
}

static const cJSON *job_next_folder(const struct job *job)
{
    return cJSON_GetArrayItem(json_array(job->asked, "writable"), (int)job->folder_names.count);
}

static bool job_take_folder(struct job *job, const struct message *reply, const struct error *failure,
                            struct error *err)
{
    struct place *place = &job->folders[job->folder_names.count];
    if (!draft_take_place(run_parts(job->run)->draft, place, job_next_folder(job)->valuestring, reply, failure, err))
        return false;
    strings_add(&job->folder_names, place->name);
    place->folder = true;
    /* The judge speaks first, so that nothing is learnt of a path that it denies. */
    const struct effect effect = {.kind = EFFECT_OPEN_FOLDER, .place = place};
    if (json_true(reply->json, "file") && actions_foresee(run_actions(job->run), &effect).verdict != VERDICT_DENY)
        return error_set(err, ERROR_INVALID, "%s is not a folder", place->name);
    return true;
}

static bool job_advance(struct job *job, struct error *err);

static void job_on_resolved(void *context, struct message *reply, const struct error *failure)
{
    struct job *job = context;
    struct error err;
    job->resolving = NULL;
    if (!job_take_folder(job, reply, failure, &err) || !job_advance(job, &err))
        job->handlers->ended(job, &err);
}

/* Has the next folder resolved, or submits the job if none is left. */
static bool job_advance(struct job *job, struct error *err)
{
    static const struct order_handlers handlers = {.done = job_on_resolved};
    const cJSON *folder = job_next_folder(job);
    if (!folder)
        return job_submit(job, err);
    if (!cJSON_IsString(folder) || !*folder->valuestring || job->folder_names.count == JOB_MAX_FOLDERS)
        return error_set(err, ERROR_INVALID, "writable takes the names of up to %d folders", JOB_MAX_FOLDERS);
    job->resolving = worker_query(draft_worker(run_parts(job->run)->draft), message_new("resolve_folder"),
                                  view_of(folder->valuestring), &handlers, job);
    return true;
}

void job_start(struct job *job)
{
    struct error err;
    job->agent = request_origin(job->request).agent;
    job->asked = json_copy(request_json(job->request));
    job->unread.cap = UNREAD_BYTES;
    if (!job_advance(job, &err))
        job->handlers->ended(job, &err);
}

void job_stop(struct job *job, const char *because)
{
    if (!job->execution || job->execution->action.stopping)
        return;
    string_replace(&job->stopped_because, because);
    action_stop(&job->execution->action);
}

void job_free(struct job *job)
{
    for (size_t i = 0; i < job->folder_names.count; i++)
        place_free(&job->folders[i]);
    for (size_t i = 0; i < job->port_count; i++)
        url_free(&job->ports[i]);
    order_abandon(&job->resolving);
    strings_free(&job->folder_names);
    excerpt_free(&job->unread);
    buf_free(&job->held_output);
    buf_free(&job->held_note);
    json_free_variable(&job->asked);
    json_free_variable(&job->ending);
    free(job->stopped_because);
    free(job);
}

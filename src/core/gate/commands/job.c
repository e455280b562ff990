#include "core/gate/commands/job.h"

#include "core/gate/commands/job_rights.h"
#include "core/gate/commands/jobs.h"
#include "core/gate/refusals.h"
#include "core/gate/state.h"

#include <stdlib.h>

enum { LONGEST_S = 7 * 24 * 3600 };
#define UNREAD_BYTES KIB(30)

static void on_running(struct execution *execution)
{
    struct job *job = execution->owner;
    job->running = true;
    job->handlers->stirred(job);
}

void job_forget_output(struct job *job)
{
    excerpt_free(&job->unread);
    job->unread = (struct excerpt){.cap = UNREAD_BYTES};
}

static void on_output(void *context, struct view bytes)
{
    struct job *job = context;
    excerpt_add(&job->unread, bytes);
    job->handlers->stirred(job);
}

/* A job could swap a folder below its own for a link, just as another's sandbox is being built on it. So could an MCP
 * server that writes. holdfast-sandbox follows no such link, but bwrap does where it has to make the root. */
static bool check_nesting(const struct job *job, struct error *err)
{
    for (const struct lookout *server = job->run->jobs.lookouts; server; server = server->next)
        if (server->writes && job->folder_names.count)
            return error_set(err, ERROR_INVALID,
                             "no job can be given a folder while an MCP server may write to the workspace");
    for (const struct job *other = job->run->jobs.list; other; other = other->next) {
        for (size_t i = 0; other != job && other->execution && i < job->folder_names.count; i++) {
            const char *name = job->folder_names.items[i];
            for (size_t k = 0; k < other->folder_names.count; k++)
                if (job_rights_is_below(name, other->folder_names.items[k]))
                    return error_set(err, ERROR_INVALID, "job %lld can write in %s; ask for that folder, not for %s",
                                     (long long)other->id, other->folder_names.items[k], name);
        }
    }
    return true;
}

static bool prepare(struct execution *execution, struct error *err)
{
    struct job *job = execution->owner;
    if (!check_nesting(job, err))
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

static void announce_stop(const struct job *job)
{
    events_notice(run_events(job->run), "warning", "Job %lld was stopped %s.", (long long)job->id,
                  job->stopped_because);
}

/* What it printed meanwhile may come from that path, so the model gets none of it. */
static void note_exposure(struct job *job, const char *path)
{
    cJSON *event =
        refusals_event(&job->execution->action, "access", "built-in", "a protected path appeared or was replaced");
    json_set_view(event, "path", view_of(path));
    events_emit(run_events(job->run), event, VIEW(""));
    job->exposed = true;
    job->execution->output.copy = NULL;
    job_forget_output(job);
    free(job->stopped_because);
    job->stopped_because =
        string_format("because the protected path %s appeared or was replaced, and only a new sandbox can shield it. "
                      "Its unread output was dropped; start it again",
                      path);
    announce_stop(job);
}

static void on_leaving(struct execution *execution, const struct ending *ending)
{
    struct job *job = execution->owner;
    if (!job->exposed && *ending->exposed)
        note_exposure(job, ending->exposed);
    for (size_t i = 0; i < job->port_count; i++)
        publication_close(&job->publications[i]);
}

static void conclude(struct execution *execution, const struct error *failure)
{
    struct job *job = execution->owner;
    const char *because = job->stopped_because;
    if (execution->outcome == OUTCOME_TIMED_OUT)
        buf_append_string(&job->ending, "reached its time limit and was stopped");
    else if (execution->outcome == OUTCOME_EXITED && !job->exposed)
        buf_format(&job->ending, "ended with exit code %d", execution->exit_code);
    else
        buf_format(&job->ending, "was stopped%s%s", because ? " " : "", because ? because : "");
    job->failed = execution->outcome == OUTCOME_EXITED && execution->exit_code != 0;
    buf_append_byte(&job->ending, '.');
    /* These words quote paths and hosts of the job's choosing. */
    if (execution->blocked.len && !job->exposed)
        buf_format(&job->ending, " %s", buf_string(&execution->blocked));
    job->execution = NULL;
    job->handlers->ended(job, failure);
}

static bool add_folder(struct job *job, const char *path, struct error *err)
{
    if (!path || !*path || job->folder_names.count == JOB_MAX_FOLDERS)
        return error_set(err, ERROR_INVALID, "writable takes the names of up to %d folders", JOB_MAX_FOLDERS);
    struct run *run = job->run;
    struct place *place = &job->folders[job->folder_names.count];
    struct node node = {0};
    if (!run->parts->workspace->resolve(run->workspace, place, path, true, err)) {
        if (err->kind != ERROR_DENIED)
            return false;
        *place = (struct place){.root = ROOT_OUTSIDE, .name = string_copy(path)};
    }
    strings_add(&job->folder_names, place->name);
    bool exists = place->folder;
    place->folder = true;
    /* The judge speaks first, so that nothing is learnt of a path that it denies. */
    const struct effect effect = {.kind = EFFECT_OPEN_FOLDER, .place = place};
    if (exists || actions_foresee(run_actions(run), &effect).verdict == VERDICT_DENY)
        return true;
    return run->parts->workspace->examine(run->workspace, &node, place, err) &&
           (node.kind == NODE_ABSENT || error_set(err, ERROR_INVALID, "%s is not a folder", place->name));
}

static bool add_port(struct job *job, const cJSON *port, struct error *err)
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

static bool parse(struct job *job, const cJSON *request, struct error *err)
{
    const cJSON *folders = json_array(request, "writable");
    const cJSON *ports = json_array(request, "publish");
    for (const cJSON *folder = folders ? folders->child : NULL; folder; folder = folder->next)
        if (!add_folder(job, cJSON_GetStringValue(folder), err))
            return false;
    for (const cJSON *port = ports ? ports->child : NULL; port; port = port->next)
        if (!add_port(job, port, err))
            return false;
    return execution_check_line(job->line, err);
}

struct job *job_new(struct run *run, int64_t id, const cJSON *request, const struct job_handlers *handlers,
                    struct error *err)
{
    struct job *job = memory_new(1, sizeof *job);
    *job = (struct job){.run = run, .handlers = handlers, .id = id, .unread.cap = UNREAD_BYTES};
    job->line = string_copy(json_text(request, "command"));
    if (!parse(job, request, err)) {
        job_free(job);
        return NULL;
    }
    int64_t timeout_s = json_integer(request, "timeout_s", 0);
    struct execution *execution =
        execution_new(run, job->line, timeout_s > 0 && timeout_s < LONGEST_S ? timeout_s : LONGEST_S);
    job->execution = execution;
    execution->owner = job;
    execution->job = id;
    execution->reason = string_copy(json_string(request, "reason"));
    execution->prepare = prepare;
    execution->running = on_running;
    execution->leaving = on_leaving;
    execution->conclude = conclude;
    execution->output.copy = on_output;
    execution->output.context = job;
    execution->launch.access = ACCESS_READ_ONLY;
    execution->launch.git_writable = false;
    execution->launch.writable = &job->folder_names;
    execution->launch.lasting = true;
    for (size_t i = 0; i < job->folder_names.count; i++)
        action_add(&execution->action, (struct effect){.kind = EFFECT_OPEN_FOLDER, .place = &job->folders[i]});
    for (size_t i = 0; i < job->port_count; i++)
        action_add(&execution->action, (struct effect){.kind = EFFECT_PUBLISH, .url = &job->ports[i]});
    return job;
}

void job_describe(cJSON *request, const struct execution *execution)
{
    const struct job *job = execution->owner;
    AUTO_BUF struct buf warning = {0};
    AUTO_BUF struct buf folders = {0};
    strings_join(&folders, &job->folder_names, ", ");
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

void job_stop(struct job *job, const char *because)
{
    if (!job->execution || job->execution->action.stopping)
        return;
    string_replace(&job->stopped_because, because);
    action_stop(&job->execution->action);
}

void job_inspect(struct job *job)
{
    struct execution *execution = job->execution;
    const struct sandbox_ops *sandbox = job->run->parts->sandbox;
    if (!execution || !execution->process || job->exposed)
        return;
    AUTO_FREE char *path = sandbox->exposed(execution->process);
    const char *lost = sandbox->lost_folder ? sandbox->lost_folder(execution->process) : NULL;
    if (path) {
        job_stop(job, NULL);
        note_exposure(job, path);
    } else if (lost && !execution->action.stopping) {
        AUTO_FREE char *because = string_format("because its folder %s was removed or moved; start it again", lost);
        job_stop(job, because);
        announce_stop(job);
    } else if (run_mode(job->run) == MODE_PLAN && job->folder_names.count) {
        job_stop(job, "because plan mode lets nothing write to the workspace");
    }
}

void job_free(struct job *job)
{
    for (size_t i = 0; i < job->folder_names.count; i++)
        place_free(&job->folders[i]);
    for (size_t i = 0; i < job->port_count; i++)
        url_free(&job->ports[i]);
    strings_free(&job->folder_names);
    excerpt_free(&job->unread);
    buf_free(&job->ending);
    free(job->stopped_because);
    free(job->line);
    free(job);
}

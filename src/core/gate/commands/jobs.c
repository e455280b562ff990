#include "core/gate/commands/jobs.h"

#include "core/gate/commands/inspection.h"
#include "core/gate/commands/job.h"
#include "core/os/clock.h"

enum { MAX_RUNNING = 8, MAX_LISTED = 32, MAX_WAIT_S = 600 };
/* A request is answered once output has had this long to gather; a silent job's start, after the longer time. */
enum { GATHER_MS = 250, SETTLE_MS = 1000 };

static struct job *jobs_find(struct job *job, int64_t id)
{
    while (job && job->id != id)
        job = job->next;
    return job;
}

/* Ends the wait, and gives the request that waited, or NULL. */
static struct request *jobs_take_request(struct job *job)
{
    struct request *request = job->request;
    watch_cancel(&job->patience);
    inspection_cancel(&job->inspection);
    job->request = NULL;
    job->gathering = false;
    return request;
}

static void jobs_stop(struct job *job, const char *because)
{
    if (!job || !job->execution || job->execution->action.stopping)
        return;
    string_replace(&job->stopped_because, because);
    action_stop(&job->execution->action);
}

static cJSON *jobs_reply_fields(int64_t id, bool running)
{
    cJSON *fields = json_new_object();
    json_set_integer(fields, "job", id);
    json_set_bool(fields, "running", running);
    return fields;
}

static void jobs_reply_with_output(struct request *request, struct job *job, bool running)
{
    cJSON *fields = jobs_reply_fields(job->id, running);
    json_set_view(fields, "note", buf_view(&job->held_note));
    request_reply(request, NULL, fields, buf_view(&job->held_output));
    buf_free(&job->held_note);
    buf_free(&job->held_output);
}

static void jobs_on_inspected(void *context, bool passed)
{
    struct job *job = context;
    job->inspection = NULL;
    if (!passed || job->execution->action.stopping) {
        jobs_stop(job, NULL);
        return;
    }
    job->execution->action.lasting = true;
    jobs_reply_with_output(jobs_take_request(job), job, true);
}

/* A job that is ending is answered when it has ended, which includes its last inspection. */
static void jobs_on_patience_over(void *context, int detail)
{
    (void)detail;
    struct job *job = context;
    struct action *action = &job->execution->action;
    job->patience = NULL;
    if (action->stopping || job->execution->ended)
        return;
    excerpt_write(&job->held_output, &job->unread);
    excerpt_free(&job->unread);
    proxy_take_note(job->execution->proxy, &job->held_note);
    job->inspection = inspection_start(action->run, action->number, jobs_on_inspected, job);
}

static void jobs_answer_after(struct job *job, int64_t delay_ms)
{
    watch_cancel(&job->patience);
    job->patience = loop_timer(run_loop(job->run), delay_ms, jobs_on_patience_over, job);
}

static void jobs_on_progressed(struct job *job)
{
    if (!job->request || job->gathering || job->inspection || !job->running)
        return;
    job->gathering = job->unread.total > 0;
    jobs_answer_after(job, job->gathering ? GATHER_MS : SETTLE_MS);
}

/* Frees all of the list but its first `kept` jobs. */
static void jobs_shorten(struct job **list, size_t kept)
{
    for (; *list && kept > 0; kept--)
        list = &(*list)->next;
    for (struct job *job; (job = *list);) {
        *list = job->next;
        job_free(job);
    }
}

/* The agent hears how it ended. Its output stays here, because only a call of a permitted tool may fetch that. */
static void jobs_announce_end(struct job *job)
{
    excerpt_write(&job->held_output, &job->unread);
    excerpt_free(&job->unread);
    cJSON *message = json_copy(job->facts);
    json_set_string(message, "type", "job_ended");
    json_set_bool(message, "unread", job->held_output.len > 0);
    agent_deliver(job->agent, message, VIEW(""), CONTENT_TEXT);
}

static void jobs_on_ended(struct job *job, const struct error *failure)
{
    struct run_parts *parts = run_parts(job->run);
    struct job **link = &parts->jobs;
    while (*link != job)
        link = &(*link)->next;
    *link = job->next;
    job->execution = NULL;
    struct request *request = jobs_take_request(job);
    if (failure) {
        /* One that never ran gives its number back. */
        parts->last_job -= job->id == parts->last_job;
        if (request)
            request_refuse(request, failure);
        job_free(job);
        return;
    }
    job->next = parts->ended_jobs;
    parts->ended_jobs = job;
    jobs_shorten(&parts->ended_jobs, MAX_LISTED);
    jobs_announce_end(job);
    if (request)
        jobs_reply_with_output(request, job, false);
}

/* The interrupt itself stops a job whose start has not been answered. */
static void jobs_on_interrupted(struct request *request, void *context)
{
    (void)request;
    struct job *job = context;
    if (job->execution->action.lasting && !job->execution->action.stopping)
        request_reply(jobs_take_request(job), NULL, jobs_reply_fields(job->id, true), VIEW(""));
}

void jobs_serve_start(struct request *request)
{
    struct run_parts *parts = run_parts(request_run(request));
    size_t running = 0;
    for (const struct job *job = parts->jobs; job; job = job->next)
        running++;
    if (running >= MAX_RUNNING) {
        struct error err;
        error_format(&err, ERROR_INVALID, "%d jobs are running, which is the most; stop one first", MAX_RUNNING);
        request_refuse(request, &err);
        return;
    }
    struct job *job = memory_new(1, sizeof *job);
    *job = (struct job){.next = parts->jobs,
                        .run = request_run(request),
                        .agent = request_agent(request),
                        .id = ++parts->last_job,
                        .progressed = jobs_on_progressed,
                        .ended = jobs_on_ended,
                        .request = request};
    parts->jobs = job;
    request_on_interrupt(request, jobs_on_interrupted, job);
    job_start(job);
}

void jobs_serve(struct request *request)
{
    int64_t id = json_integer(request_json(request), "id", 0);
    int64_t wait_s = json_integer(request_json(request), "wait_s", 0);
    const struct run_parts *parts = run_parts(request_run(request));
    struct job *ended = jobs_find(parts->ended_jobs, id);
    struct job *job = ended ? ended : jobs_find(parts->jobs, id);
    if (!job || job->agent != request_agent(request)) {
        request_reply(request, NULL, jobs_reply_fields(id, false), VIEW(""));
        return;
    }
    if (ended) {
        jobs_reply_with_output(request, job, false);
        return;
    }
    job->request = request;
    request_on_interrupt(request, jobs_on_interrupted, job);
    if (json_true(request_json(request), "stop"))
        jobs_stop(job, NULL);
    else if (wait_s > 0 && !job->unread.total && !job->held_output.len)
        jobs_answer_after(job, (wait_s < MAX_WAIT_S ? wait_s : MAX_WAIT_S) * 1000);
    else
        jobs_on_patience_over(job, 0);
}

void jobs_send_list(struct run *run, const cJSON *op)
{
    (void)op;
    AUTO_JSON cJSON *message = message_new("job_list");
    cJSON *list = json_set(message, "jobs", json_new_array());
    for (const struct job *job = run_parts(run)->ended_jobs; job; job = job->next)
        json_set(list, NULL, json_copy(job->facts));
    for (const struct job *job = run_parts(run)->jobs; job; job = job->next)
        if (job->running)
            json_set_integer(json_set(list, NULL, json_copy(job->facts)), "running_ms",
                             clock_steady_ms() - job->execution->started_ms);
    peer_send(run_client(run), message, VIEW(""));
}

void jobs_stop_for_person(struct run *run, const cJSON *op)
{
    jobs_stop(jobs_find(run_parts(run)->jobs, json_integer(op, "job", 0)), "by the person");
}

void jobs_free(struct run *run)
{
    jobs_shorten(&run_parts(run)->ended_jobs, 0);
}

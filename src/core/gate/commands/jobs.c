#include "core/gate/commands/jobs.h"

#include "core/gate/commands/inspection.h"
#include "core/gate/commands/job.h"
#include "core/os/clock.h"

enum { MAX_RUNNING = 8, MAX_ENDED = 24, MAX_WAIT_S = 600 };
/* A request is answered once output has had this long to gather; a silent job's start, after the longer time. */
enum { GATHER_MS = 250, SETTLE_MS = 1000 };

void jobs_load_grants(struct run *run)
{
    AUTO_STRINGS struct strings folders = {0};
    json_strings(&folders, run_config(run)->json, "jobFolders");
    for (size_t i = 0; i < folders.count; i++) {
        struct view name = view_of(folders.items[i]);
        grants_add(run_grants(run), GRANT_JOB_FOLDER, view_slice(name, 0, name.len - view_ends(name, "/")));
    }
}

static struct job *jobs_find(const struct run *run, int64_t id)
{
    struct job *job = run_parts(run)->jobs;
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

static void jobs_forget(struct job *job)
{
    struct job **link = &run_parts(agent_run(job->agent))->jobs;
    while (*link != job)
        link = &(*link)->next;
    *link = job->next;
    (void)jobs_take_request(job);
    job_free(job);
}

static bool jobs_has_unread(const struct job *job)
{
    return job->unread.total || job->held_output.len;
}

static void jobs_stop(struct job *job, const char *because)
{
    if (!job->execution || job->execution->action.stopping)
        return;
    string_replace(&job->stopped_because, because);
    action_stop(&job->execution->action);
}

static cJSON *jobs_add_state(cJSON *json, const struct job *job)
{
    json_set_integer(json, "job", job->id);
    if (job->ending)
        json_set(json, "ending", json_copy(job->ending));
    return json;
}

/* Only for a job that has been inspected since its output was last taken, or has ended. */
static void jobs_reply(struct job *job)
{
    cJSON *fields = jobs_add_state(json_new_object(), job);
    json_set_view(fields, "note", buf_view(&job->held_note));
    if (job->execution)
        job->execution->action.lasting = true;
    request_reply(jobs_take_request(job), NULL, fields, buf_view(&job->held_output));
    buf_free(&job->held_note);
    buf_free(&job->held_output);
}

static void jobs_on_inspected(void *context, bool passed)
{
    struct job *job = context;
    job->inspection = NULL;
    if (!passed)
        jobs_stop(job, NULL);
    else if (!job->execution->action.stopping)
        jobs_reply(job);
}

/* A job that is ending is answered when it has ended, which includes its last inspection. */
static void jobs_answer(struct job *job)
{
    struct execution *execution = job->execution;
    if (execution && (execution->action.stopping || execution->ended))
        return;
    excerpt_write(&job->held_output, &job->unread);
    excerpt_free(&job->unread);
    if (!execution) {
        jobs_reply(job);
        return;
    }
    proxy_take_note(execution->proxy, &job->held_note);
    job->inspection = inspection_start(agent_run(job->agent), execution->action.number, jobs_on_inspected, job);
}

static void jobs_on_patience_over(void *context, int detail)
{
    (void)detail;
    struct job *job = context;
    job->patience = NULL;
    jobs_answer(job);
}

static void jobs_answer_after(struct job *job, int64_t delay_ms)
{
    watch_cancel(&job->patience);
    job->patience = loop_timer(run_loop(agent_run(job->agent)), delay_ms, jobs_on_patience_over, job);
}

static void jobs_on_stirred(struct job *job)
{
    if (!job->request || job->gathering || job->inspection || !job->running)
        return;
    job->gathering = jobs_has_unread(job);
    jobs_answer_after(job, job->gathering ? GATHER_MS : SETTLE_MS);
}

static void jobs_on_ended(struct job *job, const struct error *failure)
{
    struct request *request = job->request;
    if (failure) {
        jobs_forget(job);
        request_refuse(request, failure);
    } else if (request) {
        jobs_answer(job);
    } else {
        cJSON *message = jobs_add_state(message_new("job_ended"), job);
        json_set_bool(message, "unread", jobs_has_unread(job));
        agent_deliver(job->agent, message, VIEW(""), CONTENT_TEXT);
    }
}

/* The interrupt itself stops a job whose start has not been answered. */
static void jobs_on_interrupted(struct request *request, void *context)
{
    (void)request;
    struct job *job = context;
    if (!job->execution)
        jobs_on_ended(job, &(struct error){ERROR_INTERRUPTED, "interrupted before the command started"});
    else if (job->execution->action.lasting && !job->execution->action.stopping)
        request_reply(jobs_take_request(job), NULL, jobs_add_state(json_new_object(), job), VIEW(""));
}

/* Forgets the oldest job that has ended, if there are too many. */
static bool jobs_make_room(struct run *run, struct error *err)
{
    size_t running = 0;
    size_t ended = 0;
    struct job *oldest = NULL;
    for (struct job *job = run_parts(run)->jobs; job; job = job->next) {
        running += !job->ending;
        ended += job->ending != NULL;
        if (job->ending)
            oldest = job;
    }
    if (running >= MAX_RUNNING)
        return error_set(err, ERROR_INVALID, "%d jobs are running, which is the most; stop one first", MAX_RUNNING);
    if (ended > MAX_ENDED)
        jobs_forget(oldest);
    return true;
}

void jobs_serve_start(struct request *request)
{
    struct run *run = request_run(request);
    struct error err;
    if (!jobs_make_room(run, &err)) {
        request_refuse(request, &err);
        return;
    }
    struct job *newest = run_parts(run)->jobs;
    struct job *job = run_parts(run)->jobs = memory_new(1, sizeof *job);
    *job = (struct job){.next = newest,
                        .agent = request_agent(request),
                        .id = newest ? newest->id + 1 : 1,
                        .stirred = jobs_on_stirred,
                        .ended = jobs_on_ended,
                        .request = request};
    request_on_interrupt(request, jobs_on_interrupted, job);
    job_start(job);
}

static void jobs_refuse_unknown(struct request *request, int64_t id)
{
    AUTO_BUF struct buf running = {0};
    for (const struct job *job = run_parts(request_run(request))->jobs; job; job = job->next)
        if (job->execution && job->agent == request_agent(request))
            buf_format(&running, " %lld", (long long)job->id);
    struct error err;
    error_format(&err, ERROR_INVALID, "there is no job %lld. Running:%s", (long long)id,
                 running.len ? buf_string(&running) : " none");
    request_refuse(request, &err);
}

void jobs_serve(struct request *request)
{
    int64_t id = json_integer(request_json(request), "id", 0);
    int64_t wait_s = json_integer(request_json(request), "wait_s", 0);
    struct job *job = jobs_find(request_run(request), id);
    if (!job || job->agent != request_agent(request)) {
        jobs_refuse_unknown(request, id);
        return;
    }
    job->request = request;
    request_on_interrupt(request, jobs_on_interrupted, job);
    if (job->execution && json_true(request_json(request), "stop"))
        jobs_stop(job, NULL);
    else if (job->execution && wait_s > 0 && !jobs_has_unread(job))
        jobs_answer_after(job, (wait_s < MAX_WAIT_S ? wait_s : MAX_WAIT_S) * 1000);
    else
        jobs_answer(job);
}

void jobs_send_list(struct run *run, const cJSON *op)
{
    (void)op;
    AUTO_JSON cJSON *message = message_new("job_list");
    cJSON *list = json_set(message, "jobs", json_new_array());
    for (const struct job *job = run_parts(run)->jobs; job; job = job->next) {
        if (job->running && job->execution)
            json_set_integer(job->facts, "running_ms", clock_steady_ms() - job->execution->started_ms);
        if (job->running || job->ending)
            json_set(list, NULL, json_copy(job->facts));
    }
    peer_send(run_client(run), message, VIEW(""));
}

void jobs_stop_for_person(struct run *run, const cJSON *op)
{
    struct job *job = jobs_find(run, json_integer(op, "job", 0));
    if (job)
        jobs_stop(job, "by the person");
}

void jobs_free(struct run *run)
{
    while (run_parts(run)->jobs)
        jobs_forget(run_parts(run)->jobs);
}

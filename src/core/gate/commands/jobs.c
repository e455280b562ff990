#include "core/gate/commands/jobs.h"

#include "core/base/utf8.h"
#include "core/gate/commands/job.h"
#include "core/os/clock.h"

enum { MAX_RUNNING = 8, MAX_ENDED = 24, MAX_WAIT_S = 600, LABEL_BYTES = 120 };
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
    struct job **link = &run_parts(job->run)->jobs;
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

/* What is held goes with the reply only if the job has been inspected since. */
static void jobs_reply(struct job *job, bool inspected)
{
    cJSON *fields = json_new_object();
    AUTO_BUF struct buf output = {0};
    json_set_integer(fields, "job", job->id);
    if (inspected) {
        json_set_view(fields, "note", buf_view(&job->held_note));
        buf_free(&job->held_note);
        buf_append(&output, buf_view(&job->held_output));
        buf_free(&job->held_output);
    }
    job->told = job->ending != NULL;
    if (job->ending)
        json_set(fields, "ending", json_copy(job->ending));
    else
        job->execution->action.lasting = true;
    request_reply(jobs_take_request(job), NULL, fields, buf_view(&output));
}

static void jobs_on_inspected(void *context, bool passed)
{
    struct job *job = context;
    job->inspection = NULL;
    if (!passed)
        job_stop(job, NULL);
    else if (!job->execution->action.stopping)
        jobs_reply(job, true);
}

/* A job that is ending is answered when it has ended, which includes its last inspection. */
static void jobs_answer(struct job *job)
{
    struct execution *execution = job->execution;
    if (execution && (execution->action.stopping || execution->sandboxed.ended))
        return;
    job_hold_output(job);
    if (!execution) {
        jobs_reply(job, true);
        return;
    }
    proxy_take_note(execution->proxy, &job->held_note);
    job->inspection = inspection_start(job->run, execution->action.number, jobs_on_inspected, job);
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
    job->patience = loop_timer(run_loop(job->run), delay_ms, jobs_on_patience_over, job);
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
        jobs_reply(job, false);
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
    static const struct job_handlers handlers = {jobs_on_stirred, jobs_on_ended};
    struct run *run = request_run(request);
    struct error err;
    if (!jobs_make_room(run, &err)) {
        request_refuse(request, &err);
        return;
    }
    struct job *newest = run_parts(run)->jobs;
    struct job *job = run_parts(run)->jobs = memory_new(1, sizeof *job);
    *job = (struct job){
        .run = run, .handlers = &handlers, .next = newest, .id = newest ? newest->id + 1 : 1, .request = request};
    request_on_interrupt(request, jobs_on_interrupted, job);
    job_start(job);
}

static void jobs_refuse_unknown(struct request *request, int64_t id)
{
    AUTO_BUF struct buf running = {0};
    for (const struct job *job = run_parts(request_run(request))->jobs; job; job = job->next)
        if (job->execution && job->agent == request_origin(request).agent)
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
    if (!job || job->agent != request_origin(request).agent) {
        jobs_refuse_unknown(request, id);
        return;
    }
    job->request = request;
    request_on_interrupt(request, jobs_on_interrupted, job);
    if (job->execution && json_true(request_json(request), "stop"))
        job_stop(job, NULL);
    else if (job->execution && wait_s > 0 && !jobs_has_unread(job))
        jobs_answer_after(job, (wait_s < MAX_WAIT_S ? wait_s : MAX_WAIT_S) * 1000);
    else
        jobs_answer(job);
}

void jobs_send_news(struct agent *agent)
{
    AUTO_JSON cJSON *message = message_new("news");
    cJSON *list = json_set(message, "ended_jobs", json_new_array());
    for (struct job *job = run_parts(agent_run(agent))->jobs; job; job = job->next) {
        if (!job->ending || job->told || job->agent != agent_number(agent))
            continue;
        job->told = true;
        cJSON *entry = json_set(list, NULL, json_new_object());
        json_set_integer(entry, "job", job->id);
        json_set(entry, "ending", json_copy(job->ending));
        json_set_bool(entry, "unread", jobs_has_unread(job));
    }
    if (list->child)
        agent_deliver(agent, json_copy(message), VIEW(""), CONTENT_TEXT);
}

static void jobs_describe(cJSON *entry, const struct job *job)
{
    struct view line = view_of(json_text(job->asked, "command"));
    json_set_integer(entry, "job", job->id);
    json_set_view(entry, "command", line.len > LABEL_BYTES ? view_slice(line, 0, utf8_floor(line, LABEL_BYTES)) : line);
    if (job->ending) {
        json_set(entry, "ending", json_copy(job->ending));
        return;
    }
    json_set_integer(entry, "running_ms", clock_steady_ms() - job->execution->started_ms);
    json_set_strings(entry, "folders", &job->folder_names);
    cJSON *ports = json_set(entry, "ports", json_new_array());
    for (size_t i = 0; i < job->port_count; i++)
        json_set_integer(ports, NULL, job->ports[i].host.port);
}

void jobs_send_list(struct run *run, const cJSON *op)
{
    (void)op;
    AUTO_JSON cJSON *message = message_new("job_list");
    cJSON *list = json_set(message, "jobs", json_new_array());
    for (const struct job *job = run_parts(run)->jobs; job; job = job->next)
        if (job->running || job->ending)
            jobs_describe(json_set(list, NULL, json_new_object()), job);
    peer_send(run_client(run), message, VIEW(""));
}

void jobs_stop_for_person(struct run *run, const cJSON *op)
{
    struct job *job = jobs_find(run, json_integer(op, "job", 0));
    if (job)
        job_stop(job, "by the person");
}

void jobs_free(struct run *run)
{
    while (run_parts(run)->jobs)
        jobs_forget(run_parts(run)->jobs);
}

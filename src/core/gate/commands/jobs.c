#include "core/gate/commands/jobs.h"

#include "core/base/utf8.h"
#include "core/gate/commands/job.h"
#include "core/gate/state.h"
#include "core/os/clock.h"

enum { MAX_RUNNING = 8, MAX_ENDED = 24, MAX_WAIT_S = 600, LABEL_BYTES = 120 };
/* A request is answered once output has had this long to gather; a silent job's start, after the longer time. */
enum { GATHER_MS = 250, SETTLE_MS = 1000 };
/* In a large tree an inspection is slow, so it is kept to a share of the time. */
enum { INSPECT_MS = 500, INSPECT_SHARE = 20 };

static struct job *find(const struct run *run, int64_t id)
{
    struct job *job = run->jobs.list;
    while (job && job->id != id)
        job = job->next;
    return job;
}

static size_t count_jobs(const struct run *run, bool running)
{
    size_t count = 0;
    for (const struct job *job = run->jobs.list; job; job = job->next)
        count += (job->execution != NULL) == running;
    return count;
}

static void forget(struct job *job)
{
    struct job **link = &job->run->jobs.list;
    while (*link != job)
        link = &(*link)->next;
    *link = job->next;
    job_free(job);
}

static struct view label_of(const struct job *job)
{
    struct view line = view_of(job->line);
    return line.len > LABEL_BYTES ? view_slice(line, 0, utf8_floor(line, LABEL_BYTES)) : line;
}

static void stop_waiting(struct jobs *jobs)
{
    watch_cancel(&jobs->patience);
    jobs->awaited = NULL;
    jobs->gathering = false;
}

static void answer(struct job *job)
{
    struct run *run = job->run;
    job_inspect(job);
    /* One that is being stopped is answered when it has ended. */
    if (job->execution && job->execution->action.stopping)
        return;
    stop_waiting(&run->jobs);
    AUTO_BUF struct buf text = {0};
    excerpt_write(&text, &job->unread);
    job_forget_output(job);
    cJSON *fields = json_new_object();
    json_set_integer(fields, "job", job->id);
    json_set_bool(fields, "failed", job->failed);
    if (job->execution) {
        AUTO_BUF struct buf blocked = {0};
        job->execution->action.lasting = true;
        proxy_take_note(job->execution->proxy, &blocked);
        json_set_view(fields, "note", buf_view(&blocked));
    } else {
        job->told = true;
        json_set_view(fields, "ending", buf_view(&job->ending));
    }
    request_reply(run->jobs.request, NULL, fields, buf_view(&text));
}

static void on_interrupted(struct request *request, void *context)
{
    (void)context;
    struct job *job = request_run(request)->jobs.awaited;
    if (job && job->execution->action.lasting)
        answer(job);
}

static void on_patience_over(void *context, int detail)
{
    (void)detail;
    struct jobs *jobs = context;
    jobs->patience = NULL;
    answer(jobs->awaited);
}

static void answer_after(struct run *run, int64_t delay_ms)
{
    watch_cancel(&run->jobs.patience);
    run->jobs.patience = loop_timer(run_loop(run), delay_ms, on_patience_over, &run->jobs);
}

static void on_inspection_due(void *context, int detail)
{
    (void)detail;
    struct run *run = context;
    int64_t began_ms = clock_steady_ms();
    jobs_inspect(run);
    int64_t delay_ms = INSPECT_MS + (clock_steady_ms() - began_ms) * INSPECT_SHARE;
    bool needed = count_jobs(run, true) || run->jobs.lookouts;
    run->jobs.inspection = needed ? loop_timer(run_loop(run), delay_ms, on_inspection_due, run) : NULL;
}

static void on_stirred(struct job *job)
{
    struct jobs *jobs = &job->run->jobs;
    if (!jobs->inspection)
        jobs->inspection = loop_timer(run_loop(job->run), INSPECT_MS, on_inspection_due, job->run);
    if (jobs->awaited != job || jobs->gathering || !job->running)
        return;
    jobs->gathering = job->unread.total > 0;
    answer_after(job->run, jobs->gathering ? GATHER_MS : SETTLE_MS);
}

static void on_ended(struct job *job, const struct error *failure)
{
    struct run *run = job->run;
    if (failure) {
        run->jobs.count--;
        stop_waiting(&run->jobs);
        forget(job);
        request_refuse(run->jobs.request, failure);
    } else if (run->jobs.awaited == job) {
        answer(job);
    }
}

static void forget_oldest(struct run *run)
{
    struct job *oldest = NULL;
    for (struct job *job = run->jobs.list; job; job = job->next)
        if (!job->execution)
            oldest = job;
    if (oldest && count_jobs(run, false) > MAX_ENDED)
        forget(oldest);
}

void jobs_serve_start(struct request *request)
{
    struct run *run = request_run(request);
    static const struct job_handlers handlers = {on_stirred, on_ended};
    struct error err;
    struct job *job = NULL;
    if (count_jobs(run, true) < MAX_RUNNING)
        job = job_new(run, run->jobs.count + 1, request_json(request), &handlers, &err);
    else
        error_format(&err, ERROR_INVALID, "%d jobs are running, which is the most; stop one first", MAX_RUNNING);
    if (!job) {
        request_refuse(request, &err);
        return;
    }
    forget_oldest(run);
    run->jobs.count++;
    run->jobs.request = request;
    job->execution->action.origin = request_origin(request);
    job->execution->action.origin.step = 0;
    job->next = run->jobs.list;
    run->jobs.list = run->jobs.awaited = job;
    action_submit(run_actions(run), &job->execution->action);
}

static void refuse_unknown(struct run *run, int64_t id)
{
    AUTO_BUF struct buf running = {0};
    for (const struct job *job = run->jobs.list; job; job = job->next)
        if (job->execution)
            buf_format(&running, " %lld", (long long)job->id);
    struct error err;
    error_format(&err, ERROR_INVALID, "there is no job %lld. Running:%s", (long long)id,
                 running.len ? buf_string(&running) : " none");
    request_refuse(run->jobs.request, &err);
}

void jobs_serve(struct request *request)
{
    struct run *run = request_run(request);
    int64_t id = json_integer(request_json(request), "id", 0);
    int64_t wait_s = json_integer(request_json(request), "wait_s", 0);
    struct job *job = find(run, id);
    run->jobs.request = request;
    request_on_interrupt(request, on_interrupted, NULL);
    if (!job) {
        refuse_unknown(run, id);
        return;
    }
    run->jobs.awaited = job;
    if (job->execution && json_true(request_json(request), "stop"))
        job_stop(job, NULL);
    else if (job->execution && wait_s > 0 && job->unread.total == 0)
        answer_after(run, (wait_s < MAX_WAIT_S ? wait_s : MAX_WAIT_S) * 1000);
    else
        answer(job);
}

void jobs_add_news(struct run *run, cJSON *message)
{
    AUTO_BUF struct buf news = {0};
    for (struct job *job = run->jobs.list; job; job = job->next) {
        if (job->execution || job->told)
            continue;
        job->told = true;
        buf_format(&news, "\n\n[Holdfast: job %lld %s%s]", (long long)job->id, buf_string(&job->ending),
                   job->unread.total ? " It has unread output." : "");
    }
    if (news.len)
        json_set_view(message, "news", buf_view(&news));
}

void jobs_inspect(struct run *run)
{
    for (struct job *job = run->jobs.list; job; job = job->next)
        job_inspect(job);
    for (struct lookout *lookout = run->jobs.lookouts; lookout; lookout = lookout->next)
        lookout->inspect(lookout->context);
}

void jobs_add_lookout(struct run *run, struct lookout *lookout)
{
    lookout->next = run->jobs.lookouts;
    run->jobs.lookouts = lookout;
    if (!run->jobs.inspection)
        run->jobs.inspection = loop_timer(run_loop(run), INSPECT_MS, on_inspection_due, run);
}

void jobs_remove_lookout(struct run *run, struct lookout *lookout)
{
    struct lookout **link = &run->jobs.lookouts;
    while (*link && *link != lookout)
        link = &(*link)->next;
    if (*link)
        *link = lookout->next;
}

static void jobs_describe(cJSON *entry, const struct job *job)
{
    json_set_integer(entry, "job", job->id);
    json_set_view(entry, "command", label_of(job));
    if (!job->execution) {
        json_set_view(entry, "ending", buf_view(&job->ending));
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
    for (const struct job *job = run->jobs.list; job; job = job->next)
        if (job->running || !job->execution)
            jobs_describe(json_set(list, NULL, json_new_object()), job);
    peer_send(run_client(run), message, VIEW(""));
}

void jobs_stop_for_person(struct run *run, const cJSON *op)
{
    struct job *job = find(run, json_integer(op, "job", 0));
    if (job)
        job_stop(job, "by the person");
}

void jobs_free(struct run *run)
{
    stop_waiting(&run->jobs);
    watch_cancel(&run->jobs.inspection);
    while (run->jobs.list)
        forget(run->jobs.list);
}

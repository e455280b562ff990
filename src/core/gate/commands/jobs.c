#include "core/gate/commands/jobs.h"

#include "core/base/utf8.h"
#include "core/gate/commands/job.h"
#include "core/gate/requests.h"
#include "core/os/clock.h"
#include "core/proto/menu.h"

enum { MAX_RUNNING = 8, MAX_ENDED = 24, MAX_WAIT_S = 600, LABEL_BYTES = 120 };
/* A request is answered once output has had this long to gather; a silent job's start, after the longer time. */
enum { GATHER_MS = 250, SETTLE_MS = 1000 };
/* In a large tree an inspection is slow, so it is kept to a share of the time. */
enum { INSPECT_MS = 500, INSPECT_SHARE = 20 };

static struct job *find(const struct gate *gate, int64_t id)
{
    struct job *job = gate->jobs.list;
    while (job && job->id != id)
        job = job->next;
    return job;
}

static size_t count_jobs(const struct gate *gate, bool running)
{
    size_t count = 0;
    for (const struct job *job = gate->jobs.list; job; job = job->next)
        count += (job->execution != NULL) == running;
    return count;
}

static void forget(struct job *job)
{
    struct job **link = &job->gate->jobs.list;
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
    struct gate *gate = job->gate;
    job_inspect(job);
    /* One that is being stopped is answered when it has ended. */
    if (job->execution && job->execution->action.stopping)
        return;
    stop_waiting(&gate->jobs);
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
    requests_reply(gate, NULL, fields, buf_view(&text));
}

static void on_patience_over(void *context, int detail)
{
    (void)detail;
    struct jobs *jobs = context;
    jobs->patience = NULL;
    answer(jobs->awaited);
}

static void answer_after(struct gate *gate, int64_t delay_ms)
{
    watch_cancel(&gate->jobs.patience);
    gate->jobs.patience = loop_timer(gate->loop, delay_ms, on_patience_over, &gate->jobs);
}

static void on_inspection_due(void *context, int detail)
{
    (void)detail;
    struct gate *gate = context;
    int64_t began_ms = clock_steady_ms();
    jobs_inspect(gate);
    int64_t delay_ms = INSPECT_MS + (clock_steady_ms() - began_ms) * INSPECT_SHARE;
    bool needed = count_jobs(gate, true) || gate->jobs.lookouts;
    gate->jobs.inspection = needed ? loop_timer(gate->loop, delay_ms, on_inspection_due, gate) : NULL;
}

static void on_stirred(struct job *job)
{
    struct jobs *jobs = &job->gate->jobs;
    if (!jobs->inspection)
        jobs->inspection = loop_timer(job->gate->loop, INSPECT_MS, on_inspection_due, job->gate);
    if (jobs->awaited != job || jobs->gathering || !job->running)
        return;
    jobs->gathering = job->unread.total > 0;
    answer_after(job->gate, jobs->gathering ? GATHER_MS : SETTLE_MS);
}

static void on_ended(struct job *job, const struct error *failure)
{
    struct gate *gate = job->gate;
    if (failure) {
        gate->jobs.count--;
        stop_waiting(&gate->jobs);
        forget(job);
        requests_refuse(gate, failure);
    } else if (gate->jobs.awaited == job) {
        answer(job);
    }
}

static void forget_oldest(struct gate *gate)
{
    struct job *oldest = NULL;
    for (struct job *job = gate->jobs.list; job; job = job->next)
        if (!job->execution)
            oldest = job;
    if (oldest && count_jobs(gate, false) > MAX_ENDED)
        forget(oldest);
}

void jobs_serve_start(struct gate *gate, struct message *request)
{
    static const struct job_handlers handlers = {on_stirred, on_ended};
    struct error err;
    struct job *job = NULL;
    if (count_jobs(gate, true) < MAX_RUNNING)
        job = job_new(gate, gate->jobs.count + 1, request->json, &handlers, &err);
    else
        error_format(&err, ERROR_INVALID, "%d jobs are running, which is the most; stop one first", MAX_RUNNING);
    if (!job) {
        requests_refuse(gate, &err);
        return;
    }
    forget_oldest(gate);
    gate->jobs.count++;
    job->next = gate->jobs.list;
    gate->jobs.list = gate->jobs.awaited = job;
    action_submit(gate, &job->execution->action);
}

static void refuse_unknown(struct gate *gate, int64_t id)
{
    AUTO_BUF struct buf running = {0};
    for (const struct job *job = gate->jobs.list; job; job = job->next)
        if (job->execution)
            buf_format(&running, " %lld", (long long)job->id);
    struct error err;
    error_format(&err, ERROR_INVALID, "there is no job %lld. Running:%s", (long long)id,
                 running.len ? buf_string(&running) : " none");
    requests_refuse(gate, &err);
}

void jobs_serve(struct gate *gate, struct message *request)
{
    int64_t id = json_integer(request->json, "id", 0);
    int64_t wait_s = json_integer(request->json, "wait_s", 0);
    struct job *job = find(gate, id);
    if (!job) {
        refuse_unknown(gate, id);
        return;
    }
    gate->jobs.awaited = job;
    if (job->execution && json_true(request->json, "stop"))
        job_stop(job, NULL);
    else if (job->execution && wait_s > 0 && job->unread.total == 0)
        answer_after(gate, (wait_s < MAX_WAIT_S ? wait_s : MAX_WAIT_S) * 1000);
    else
        answer(job);
}

void jobs_interrupt(struct gate *gate)
{
    struct job *job = gate->jobs.awaited;
    if (job && job->execution->action.lasting)
        answer(job);
}

void jobs_add_news(struct gate *gate, cJSON *message)
{
    AUTO_BUF struct buf news = {0};
    for (struct job *job = gate->jobs.list; job; job = job->next) {
        if (job->execution || job->told)
            continue;
        job->told = true;
        buf_format(&news, "\n\n[Holdfast: job %lld %s%s]", (long long)job->id, buf_string(&job->ending),
                   job->unread.total ? " It has unread output." : "");
    }
    if (news.len)
        json_set_view(message, "news", buf_view(&news));
}

void jobs_inspect(struct gate *gate)
{
    for (struct job *job = gate->jobs.list; job; job = job->next)
        job_inspect(job);
    for (struct lookout *lookout = gate->jobs.lookouts; lookout; lookout = lookout->next)
        lookout->inspect(lookout->context);
}

void jobs_add_lookout(struct gate *gate, struct lookout *lookout)
{
    lookout->next = gate->jobs.lookouts;
    gate->jobs.lookouts = lookout;
    if (!gate->jobs.inspection)
        gate->jobs.inspection = loop_timer(gate->loop, INSPECT_MS, on_inspection_due, gate);
}

void jobs_remove_lookout(struct gate *gate, struct lookout *lookout)
{
    struct lookout **link = &gate->jobs.lookouts;
    while (*link && *link != lookout)
        link = &(*link)->next;
    if (*link)
        *link = lookout->next;
}

static void add_to_menu(cJSON *menu, const struct job *job)
{
    AUTO_FREE char *label = string_format("%lld  %.*s", (long long)job->id, VIEW_ARGS(label_of(job)));
    cJSON *item = menu_add(menu, label, job->execution ? "running" : "ended");
    if (!job->execution) {
        AUTO_FREE char *note = string_format("It %s", buf_string(&job->ending));
        json_set_string(item, "note", note);
        return;
    }
    AUTO_BUF struct buf note = {0};
    buf_format(&note, "Running for %lld s. It writes %s",
               (long long)(clock_steady_ms() - job->execution->started_ms) / 1000,
               job->folder_names.count ? "in " : "nothing in the workspace");
    strings_join(&note, &job->folder_names, ", ");
    for (size_t i = 0; i < job->port_count; i++)
        buf_format(&note, "%s127.0.0.1:%u", i ? ", " : ". Published on ", job->ports[i].host.port);
    buf_append_byte(&note, '.');
    json_set_view(item, "note", buf_view(&note));
    json_set_integer(menu_set_op(item, "stop_job"), "job", job->id);
}

void jobs_send_menu(struct gate *gate, const cJSON *op)
{
    (void)op;
    AUTO_JSON cJSON *menu = menu_new("Jobs", "No background job has been started.");
    json_set_string(menu, "verb", "stops it");
    for (const struct job *job = gate->jobs.list; job; job = job->next)
        if (job->running && job->execution)
            add_to_menu(menu, job);
    for (const struct job *job = gate->jobs.list; job; job = job->next)
        if (!job->execution)
            add_to_menu(menu, job);
    peer_send(&gate->ui, menu, VIEW(""));
}

void jobs_stop_for_person(struct gate *gate, const cJSON *op)
{
    struct job *job = find(gate, json_integer(op, "job", 0));
    if (job)
        job_stop(job, "by the person");
}

void jobs_free(struct gate *gate)
{
    stop_waiting(&gate->jobs);
    watch_cancel(&gate->jobs.inspection);
    while (gate->jobs.list)
        forget(gate->jobs.list);
}

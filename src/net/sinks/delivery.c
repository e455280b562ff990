#include "net/sinks/delivery.h"

#include "core/decide/policy/sink.h"
#include "core/os/clock.h"
#include "net/http/client.h"
#include "net/sinks/datagram.h"
#include "net/sinks/outlet.h"

#include <stdlib.h>

/* The gate waits FLUSH_MS for the flush. */
enum { START_ATTEMPTS = 3, FLUSH_MS = 3000 };

struct delivery_job {
    struct outlet_setup setup;
    const struct strings *folders;
    struct task *task; /* NULL before the order, and after its reply */
    cJSON *plan;
    /* One for each sink of the order. Where two layers name one sink, only one of its outlets has a `setup`. */
    struct outlet *outlets;
    size_t count;
    bool flushing;
    struct buf reported; /* the latest `state` */
};

static void delivery_tell(void *context, bool warning, const char *message)
{
    const struct delivery_job *job = context;
    cJSON *notice = message_new("notice");
    json_set_bool(notice, "warning", warning);
    json_set_view(notice, "message", view_of(message));
    task_report(job->task, notice, VIEW(""));
}

static bool delivery_holds_up_actions(const struct outlet *outlet)
{
    return outlet->setup && outlet->sink.required && (outlet->failing || !outlet->caught_up);
}

/* A batch that was partly rejected fails without counting as an attempt to repeat. */
static bool delivery_has_given_up(const struct outlet *outlet)
{
    return outlet->failing && (outlet->failures == 0 || outlet->failures >= START_ATTEMPTS);
}

static void delivery_report_state(struct delivery_job *job)
{
    const struct outlet *failing = NULL;
    for (size_t i = 0; i < job->count; i++) {
        const struct outlet *outlet = &job->outlets[i];
        if (delivery_holds_up_actions(outlet) &&
            (!failing || (delivery_has_given_up(outlet) && !delivery_has_given_up(failing))))
            failing = outlet;
    }
    AUTO_JSON cJSON *state = message_new("state");
    if (failing) {
        json_set_integer(state, "failing", failing - job->outlets);
        json_set_view(state, "message",
                      view_of(failing->failing ? failing->failure.message : "it did not answer in time"));
        json_set_bool(state, "settled", delivery_has_given_up(failing));
    }
    AUTO_BUF struct buf text = {0};
    json_write(&text, state);
    if (!view_equal(buf_view(&text), buf_view(&job->reported)))
        task_report(job->task, json_copy(state), VIEW(""));
    buf_truncate(&job->reported, 0);
    buf_append(&job->reported, buf_view(&text));
    /* A start that fails is told as the run's error, and not as a notice too. */
    if (!failing || json_true(job->plan, "resumed"))
        for (size_t i = 0; i < job->count; i++)
            if (job->outlets[i].starting)
                outlet_end_start(&job->outlets[i]);
}

static void delivery_on_change(void *context)
{
    struct delivery_job *job = context;
    bool resumed = json_true(job->plan, "resumed");
    for (size_t i = 0; i < job->count; i++)
        resumed = resumed && !delivery_holds_up_actions(&job->outlets[i]);
    delivery_report_state(job);
    if (!resumed)
        return;
    json_set_bool(job->plan, "resumed", false);
    delivery_tell(job, false, "Audit delivery has resumed.");
}

static void delivery_on_message(void *context, struct message *message)
{
    struct delivery_job *job = context;
    job->flushing = job->flushing || message_is(message, "flush");
    for (size_t i = 0; i < job->count; i++) {
        if (job->outlets[i].setup && job->flushing)
            outlet_flush(&job->outlets[i]);
        else if (job->outlets[i].setup)
            outlet_wake(&job->outlets[i]);
    }
}

/* Of the entries for one sink, the first that is required gets the outlet, or else the first. */
static bool delivery_is_repeated(const struct delivery_job *job, const cJSON *sinks, size_t index)
{
    bool required = json_true(cJSON_GetArrayItem(sinks, (int)index), "required");
    for (size_t i = 0; i < job->count; i++) {
        bool other_required = json_true(cJSON_GetArrayItem(sinks, (int)i), "required");
        if (string_equal(job->folders->items[i], job->folders->items[index]) &&
            (other_required == required ? i < index : other_required))
            return true;
    }
    return false;
}

static bool delivery_open_outlet(struct delivery_job *job, size_t index, const cJSON *item, struct error *err)
{
    struct outlet *outlet = &job->outlets[index];
    struct policy_sink *sink = &outlet->sink;
    *sink = (struct policy_sink){.type = (enum sink_type)json_integer(item, "type", SINK_SYSLOG),
                                 .required = json_true(item, "required")};
    string_replace(&sink->address, json_string(item, "url"));
    string_replace(&sink->header, json_string(item, "header"));
    string_replace(&sink->header_variable, json_string(item, "variable"));
    if (!policy_sink_settle(sink, err)) {
        policy_sink_free(sink);
        return false;
    }
    outlet->setup = &job->setup;
    outlet->folder = job->folders->items[index];
    outlet->starting = true;
    struct error obstacle;
    error_format(&obstacle, ERROR_DENIED, "it is on another machine, and the %s policy has %s",
                 json_text(item, "layer"), json_text(item, "forbidden_by"));
    outlet_open(outlet, json_string(json_get(job->plan, "secrets"), json_text(item, "variable")),
                json_get(item, "forbidden_by") ? &obstacle : NULL);
    return true;
}

static void delivery_end(struct delivery_job *job, const struct error *failure)
{
    for (size_t i = 0; i < job->count; i++)
        if (job->outlets[i].setup)
            outlet_close(&job->outlets[i]);
    job->count = 0;
    if (job->task)
        task_reply(job->task, failure, NULL, VIEW(""));
    job->task = NULL;
}

static void delivery_begin(void *context, struct task *task, struct message *order)
{
    struct delivery_job *job = context;
    const cJSON *sinks = json_array(order->json, "sinks");
    struct error err = {ERROR_INVALID, "the sinks process takes one order, for the sinks that it was started with"};
    if (job->plan || (size_t)cJSON_GetArraySize(sinks) != job->folders->count) {
        task_reply(task, &err, NULL, VIEW(""));
        return;
    }
    job->task = task;
    job->plan = json_copy(order->json);
    job->setup.run_id = json_text(job->plan, "run_id");
    job->count = job->folders->count;
    job->outlets = memory_new(job->count, sizeof *job->outlets);
    for (size_t i = 0; i < job->count; i++) {
        if (!delivery_is_repeated(job, sinks, i) &&
            !delivery_open_outlet(job, i, cJSON_GetArrayItem(sinks, (int)i), &err)) {
            delivery_end(job, &err);
            return;
        }
    }
    task_listen(task, delivery_on_message, job);
    delivery_on_change(job);
}

/* A collector that has asked for a long pause does not hold up the exit. */
static bool delivery_is_flushed(const struct delivery_job *job)
{
    for (size_t i = 0; i < job->count; i++)
        if (job->outlets[i].timer && job->outlets[i].not_before_ms < clock_steady_ms() + FLUSH_MS)
            return false;
    return job->flushing;
}

void delivery_serve(struct loop *loop, int fd, const char *logs, const struct strings *folders,
                    const struct error *unconfined)
{
    static const struct service_entry entries[] = {{"deliver", delivery_begin, false}, {0}};
    AUTO_FREE char *host = datagram_host_name();
    struct delivery_job job = {.folders = folders};
    job.setup = (struct outlet_setup){.loop = loop,
                                      .http = http_open(loop),
                                      .logs = logs,
                                      .host = host,
                                      .tell = delivery_tell,
                                      .changed = delivery_on_change,
                                      .context = &job};
    struct service *service =
        service_open(loop, fd, &(struct service_setup){.entries = entries, .context = &job}, unconfined);
    while (service_is_open(service)) {
        loop_turn(loop);
        if (delivery_is_flushed(&job))
            delivery_end(&job, NULL);
        for (size_t i = 0; i < job.count; i++)
            if (outlet_needs_new_process(&job.outlets[i]))
                delivery_end(&job, &(struct error){ERROR_STALE, "a sink has a new socket"});
    }
    delivery_end(&job, NULL);
    service_close(service);
    http_close(job.setup.http);
    buf_free(&job.reported);
    cJSON_Delete(job.plan);
    free(job.outlets);
}

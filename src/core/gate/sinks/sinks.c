#include "core/gate/sinks/sinks.h"

#include "core/gate/sinks/outlet.h"
#include "core/os/clock.h"
#include "core/os/datagram.h"

#include <stdlib.h>

enum { START_ATTEMPTS = 3, START_MS = 10000, FLUSH_MS = 3000 };

struct sinks_state {
    struct outlet *outlets;
    size_t count;
    struct http *http;
    char *host;
};

/* Two layers may name one sink. */
static void add_outlet(struct run *run, const struct policy_sink *sink)
{
    struct sinks_state *sinks = run_parts(run)->sinks;
    AUTO_FREE char *folder = outlet_folder(run, sink);
    struct outlet *outlet = NULL;
    for (size_t i = 0; i < sinks->count; i++)
        if (string_equal(sinks->outlets[i].folder, folder))
            outlet = &sinks->outlets[i];
    if (!outlet) {
        AUTO_BUF struct buf name = {0};
        buf_format(&name, "%s sink at ", sink_type_names[sink->type]);
        policy_sink_write(&name, sink);
        outlet = ARRAY_PUSH(sinks->outlets, sinks->count);
        *outlet = (struct outlet){
            .run = run,
            .link = {.sink = sink, .loop = run_loop(run), .http_ops = run->parts->http, .http = sinks->http, .fd = -1},
            .name = buf_take(&name),
            .folder = string_copy(folder),
            .host = sinks->host,
            .starting = true};
    }
    if (sink->required && !outlet->required_by)
        outlet->required_by = sink->layer;
}

bool sinks_open(struct run *run, struct error *err)
{
    if (!policy_sink(run_policy(run), 0))
        return true;
    struct sinks_state *sinks = run_parts(run)->sinks = memory_new(1, sizeof *sinks);
    *sinks = (struct sinks_state){.http = run->parts->http->open(run_loop(run)), .host = datagram_host_name()};
    for (size_t i = 0; policy_sink(run_policy(run), i); i++)
        add_outlet(run, policy_sink(run_policy(run), i));
    for (size_t i = 0; i < sinks->count; i++)
        if (!outlet_open(&sinks->outlets[i], err))
            return false;
    return true;
}

void sinks_wake(void *context, cJSON *event, struct view body)
{
    (void)event, (void)body;
    const struct run *run = context;
    for (size_t i = 0; run_parts(run)->sinks && i < run_parts(run)->sinks->count; i++)
        outlet_wake(&run_parts(run)->sinks->outlets[i]);
}

static void on_time_up(void *context, int detail)
{
    (void)detail;
    *(struct watch **)context = NULL;
}

static void turn_while(struct run *run, bool (*busy)(const struct outlet *outlet), int64_t limit_ms)
{
    struct watch *limit = loop_timer(run_loop(run), limit_ms, on_time_up, &limit);
    for (size_t i = 0; i < run_parts(run)->sinks->count; i++)
        while (limit && busy(&run_parts(run)->sinks->outlets[i]))
            loop_turn(run_loop(run));
    watch_cancel(&limit);
}

static bool holds_up_start(const struct outlet *outlet)
{
    return outlet->required_by && !outlet->own.offset && !outlet->halted && outlet->failures < START_ATTEMPTS &&
           !run_stop_reason(outlet->run);
}

static bool rule_against(const struct outlet *outlet, struct ruling *why)
{
    return ruling_set(why, outlet->required_by, "audit.sinks: the required %s is failing", outlet->name);
}

bool sinks_await_required(struct run *run, struct ruling *why, struct error *err)
{
    if (!run_parts(run)->sinks)
        return true;
    loop_hold(run_loop(run), true);
    turn_while(run, holds_up_start, START_MS);
    loop_hold(run_loop(run), false);
    for (size_t i = 0; i < run_parts(run)->sinks->count; i++) {
        const struct outlet *outlet = &run_parts(run)->sinks->outlets[i];
        if (!outlet->required_by || (outlet->own.offset && !outlet->failing))
            continue;
        error_format(err, ERROR_DENIED,
                     "the %s policy (audit.sinks) requires the %s, which did not take the first "
                     "record: %s",
                     outlet->required_by, outlet->name,
                     outlet->failing ? outlet->failure.message : "it did not answer in time");
        return rule_against(outlet, why);
    }
    for (size_t i = 0; i < run_parts(run)->sinks->count; i++)
        outlet_end_start(&run_parts(run)->sinks->outlets[i]);
    return true;
}

bool sinks_permit_actions(const struct run *run, struct ruling *why)
{
    for (size_t i = 0; run_parts(run)->sinks && i < run_parts(run)->sinks->count; i++)
        if (run_parts(run)->sinks->outlets[i].required_by && run_parts(run)->sinks->outlets[i].failing)
            return rule_against(&run_parts(run)->sinks->outlets[i], why);
    return true;
}

static bool holds_up_exit(const struct outlet *outlet)
{
    return outlet->timer && outlet->not_before_ms < clock_steady_ms() + FLUSH_MS;
}

void sinks_close(struct run *run)
{
    struct sinks_state *sinks = run_parts(run)->sinks;
    if (!sinks)
        return;
    for (size_t i = 0; i < sinks->count; i++)
        outlet_flush(&sinks->outlets[i]);
    turn_while(run, holds_up_exit, FLUSH_MS);
    for (size_t i = 0; i < sinks->count; i++)
        outlet_close(&sinks->outlets[i]);
    run->parts->http->close(sinks->http);
    free(sinks->outlets);
    free(sinks->host);
    free(sinks);
    run_parts(run)->sinks = NULL;
}

cJSON *sinks_describe(const struct run *run)
{
    cJSON *list = json_new_array();
    const struct policy_sink *sink;
    for (size_t i = 0; (sink = policy_sink(run_policy(run), i)); i++) {
        AUTO_BUF struct buf destination = {0};
        AUTO_STRINGS struct strings waiting = {0};
        AUTO_FREE char *folder = outlet_folder(run, sink);
        struct ruling why;
        policy_sink_write(&destination, sink);
        spool_list(&waiting, folder);
        cJSON *item = json_set(list, NULL, json_new_object());
        json_set_string(item, "type", sink_type_names[sink->type]);
        json_set_view(item, "destination", buf_view(&destination));
        json_set_string(item, "layer", sink->layer);
        json_set_bool(item, "required", sink->required);
        json_set_bool(item, "local", policy_sink_is_local(sink));
        json_set_bool(item, "blocked", !policy_permits_sink(run_policy(run), sink, &why));
        json_set_integer(item, "waiting_runs", (int64_t)waiting.count);
    }
    return list;
}

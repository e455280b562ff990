#include "core/gate/sinks/sinks.h"

#include "core/gate/events.h"
#include "core/gate/sinks/sinks_link.h"
#include "core/os/clock.h"
#include "core/os/datagram.h"
#include "core/store/credentials.h"

#include <stdlib.h>

enum {
    GATHER_MS = 100, /* for more records to join a batch */
    ATTEMPT_MS = 10000,
    FIRST_RETRY_MS = 250,
    MOST_RETRIES = 8, /* each waits twice as long; after them, only a new record brings another attempt */
    START_ATTEMPTS = 3,
    START_MS = 10000,
    FLUSH_MS = 3000,
};

static const size_t longest_piece[] = {
    [SINK_SYSLOG] = SINK_SYSLOG_PIECE, [SINK_JOURNALD] = SINK_JOURNALD_PIECE, [SINK_OTLP] = SINK_OTLP_PIECE};

struct outlet {
    struct gate *gate;
    struct sink_link link;
    char *name;
    char *folder;
    const char *required_by; /* a layer, or NULL */

    struct spool own;
    struct spool earlier;
    struct strings waiting; /* the other runs that had a cursor when this one began */
    struct spool *sending;  /* NULL between attempts */
    struct spool_batch batch;
    struct watch *timer; /* an attempt's deadline, or the time for the next */

    int failures;          /* attempts in a row */
    int64_t not_before_ms; /* the collector's own wish */
    bool failing;          /* the latest attempt with this run's records did not succeed; `failure` says why */
    bool halted;           /* nothing more is sent in this run */
    bool warned;
    struct error failure;
};

struct sinks_state {
    struct outlet *outlets;
    size_t count;
    struct http *http;
    char *host;
    bool starting;
    bool flushing;
};

/* Named for the destination, so that a run's records go only where its own policy sent them. */
static char *folder_of(const struct gate *gate, const struct policy_sink *sink)
{
    AUTO_FREE char *identity =
        string_format("%s\n%s\n%s", sink->address ? sink->address : "", sink->header ? sink->header : "",
                      sink->header_variable ? sink->header_variable : "");
    return string_format("%s/spool/%s-%.16s", gate->folders.state, sink_type_names[sink->type],
                         digest_of(view_of(identity)).hex);
}

/* To the clients alone: a record of it would be one more thing to send. */
static void tell(const struct outlet *outlet, const char *level, char *message)
{
    AUTO_FREE char *owned = message;
    if (outlet->gate->stop_reason)
        return;
    cJSON *event = event_new(EVENT_NOTICE);
    json_set_string(event, "level", level);
    json_set_view(event, "message", view_of(owned));
    events_show(outlet->gate, event, VIEW(""));
}

static void report_change(struct outlet *outlet)
{
    if (outlet->gate->sinks->starting || outlet->warned == outlet->failing)
        return;
    outlet->warned = outlet->failing;
    if (!outlet->failing)
        tell(outlet, "info", string_format("The %s works again.", outlet->name));
    else
        tell(outlet, "warning",
             string_format("The %s is failing: %s. %s", outlet->name, outlet->failure.message,
                           outlet->required_by ? "Policy requires it, so every action is refused meanwhile."
                                               : "The records are kept on disk."));
}

static void halt(struct outlet *outlet, const struct error *failure)
{
    outlet->halted = outlet->failing = true;
    outlet->failure = *failure;
}

static void on_due(void *context, int detail);

static void schedule(struct outlet *outlet, int64_t delay_ms)
{
    int64_t wished_ms = outlet->not_before_ms - clock_steady_ms();
    watch_cancel(&outlet->timer);
    if (!outlet->halted)
        outlet->timer = loop_timer(outlet->gate->loop, wished_ms > delay_ms ? wished_ms : delay_ms, on_due, outlet);
}

static void retry_later(struct outlet *outlet)
{
    outlet->not_before_ms = clock_steady_ms() + outlet->link.retry_after_ms;
    if (++outlet->failures <= (outlet->gate->sinks->flushing ? 1 : MOST_RETRIES))
        schedule(outlet, (int64_t)FIRST_RETRY_MS << (outlet->failures - 1));
}

static void on_done(void *context, enum delivery delivery, const struct error *failure)
{
    struct outlet *outlet = context;
    struct spool *spool = outlet->sending;
    outlet->sending = NULL;
    watch_cancel(&outlet->timer);
    if (spool == &outlet->own) {
        outlet->failing = failure != NULL;
        outlet->halted = delivery == DELIVERY_REFUSED;
        if (failure)
            outlet->failure = *failure;
        report_change(outlet);
    } else if (delivery == DELIVERY_REFUSED || delivery == DELIVERY_PARTIAL) {
        tell(outlet, "warning",
             string_format("The %s did not take all of run %s: %s.", outlet->name, spool->run_id, failure->message));
    }
    if (delivery == DELIVERY_FAILED) {
        retry_later(outlet);
        return;
    }
    if (delivery != DELIVERY_REFUSED)
        spool_advance(spool, outlet->batch.end);
    else if (spool == &outlet->earlier)
        spool_close(spool, false);
    outlet->failures = 0;
    schedule(outlet, 0);
}

static void on_overdue(void *context, int detail)
{
    (void)detail;
    struct outlet *outlet = context;
    struct error err;
    outlet->timer = NULL;
    sink_link_drop(&outlet->link);
    error_format(&err, ERROR_TIMEOUT, "it took nothing for %d seconds", ATTEMPT_MS / 1000);
    on_done(outlet, DELIVERY_FAILED, &err);
}

/* Fills the batch from the oldest earlier run that has something left. */
static bool read_earlier(struct outlet *outlet)
{
    for (;;) {
        if (outlet->earlier.path) {
            bool read = spool_read(&outlet->batch, &outlet->earlier, longest_piece[outlet->link.sink->type], NULL);
            if (outlet->batch.count)
                return true;
            spool_close(&outlet->earlier, read);
        }
        if (!outlet->waiting.count)
            return false;
        AUTO_FREE char *run_id = string_copy(outlet->waiting.items[0]);
        strings_remove(&outlet->waiting, 0);
        if (!spool_adopt(&outlet->earlier, outlet->folder, outlet->gate->folders.audit, run_id))
            continue;
    }
}

/* This run goes first, so that no backlog delays it. */
static void on_due(void *context, int detail)
{
    (void)detail;
    struct outlet *outlet = context;
    struct error err;
    outlet->timer = NULL;
    if (!spool_read(&outlet->batch, &outlet->own, longest_piece[outlet->link.sink->type], &err)) {
        halt(outlet, &err);
        report_change(outlet);
        return;
    }
    if (outlet->batch.count)
        outlet->sending = &outlet->own;
    else if (read_earlier(outlet))
        outlet->sending = &outlet->earlier;
    else
        return;
    outlet->timer = loop_timer(outlet->gate->loop, ATTEMPT_MS, on_overdue, outlet);
    struct sink_origin origin = {outlet->gate->sinks->host, outlet->sending->run_id, clock_wall_ms()};
    sink_link_send(&outlet->link, &origin, &outlet->batch);
}

static void on_secret(void *context, const char *name, struct view value)
{
    struct outlet *outlet = context;
    const char *header = outlet->link.sink->header;
    buf_format(&outlet->link.header, "%s: %.*s", header ? header : "Authorization", VIEW_ARGS(value));
    secrets_add(&outlet->gate->secrets, name, value);
    /* The token of "Bearer TOKEN" may turn up by itself. */
    size_t space = view_find_byte(value, ' ');
    if (space != NOT_FOUND)
        secrets_add(&outlet->gate->secrets, name, view_trim(view_from(value, space)));
}

static bool prepare(struct outlet *outlet, struct error *err)
{
    const struct gate *gate = outlet->gate;
    const struct policy_sink *sink = outlet->link.sink;
    struct ruling why;
    spool_list(&outlet->waiting, outlet->folder);
    if (!spool_create(&outlet->own, outlet->folder, gate->folders.audit, gate->run_id, err))
        return false;
    if (!policy_permits_sink(gate->policy, sink, &why))
        return error_set(err, ERROR_DENIED, "it is on another machine, and the %s policy has %s", why.layer, why.rule);
    return !sink->header_variable || outlet->link.header.len ||
           error_set(err, ERROR_USAGE, "%s is not set", sink->header_variable);
}

/* Two layers may name one sink. */
static void add_outlet(struct gate *gate, const struct policy_sink *sink)
{
    struct sinks_state *sinks = gate->sinks;
    AUTO_FREE char *folder = folder_of(gate, sink);
    struct outlet *outlet = NULL;
    for (size_t i = 0; i < sinks->count; i++)
        if (string_equal(sinks->outlets[i].folder, folder))
            outlet = &sinks->outlets[i];
    if (!outlet) {
        AUTO_BUF struct buf name = {0};
        buf_format(&name, "%s sink at ", sink_type_names[sink->type]);
        policy_sink_write(&name, sink);
        outlet = ARRAY_PUSH(sinks->outlets, sinks->count);
        *outlet = (struct outlet){.gate = gate, .name = buf_take(&name), .folder = string_copy(folder)};
        outlet->link = (struct sink_link){.sink = sink,
                                          .loop = gate->loop,
                                          .http_ops = gate->parts->http,
                                          .http = sinks->http,
                                          .done = on_done,
                                          .fd = -1};
    }
    if (sink->required && !outlet->required_by)
        outlet->required_by = sink->layer;
}

bool sinks_open(struct gate *gate, struct error *err)
{
    if (!policy_sink(gate->policy, 0))
        return true;
    struct sinks_state *sinks = gate->sinks = memory_new(1, sizeof *sinks);
    *sinks = (struct sinks_state){
        .http = gate->parts->http->open(gate->loop), .host = datagram_host_name(), .starting = true};
    for (size_t i = 0; policy_sink(gate->policy, i); i++)
        add_outlet(gate, policy_sink(gate->policy, i));
    for (size_t i = 0; i < sinks->count; i++) {
        struct outlet *outlet = &sinks->outlets[i];
        const char *variable = outlet->link.sink->header_variable;
        struct error obstacle;
        outlet->link.context = outlet;
        if (variable && !credentials_visit_variable(&gate->config, variable, on_secret, outlet, err))
            return false;
        if (!prepare(outlet, &obstacle))
            halt(outlet, &obstacle);
    }
    return true;
}

void sinks_wake(struct gate *gate)
{
    for (size_t i = 0; gate->sinks && i < gate->sinks->count; i++) {
        struct outlet *outlet = &gate->sinks->outlets[i];
        if (outlet->timer || !outlet->own.path)
            continue;
        if (outlet->failures > MOST_RETRIES)
            schedule(outlet, (int64_t)FIRST_RETRY_MS << (MOST_RETRIES - 1));
        else
            schedule(outlet, gate->sinks->starting ? 0 : GATHER_MS);
    }
}

static void on_time_up(void *context, int detail)
{
    (void)detail;
    *(struct watch **)context = NULL;
}

static void turn_while(struct gate *gate, bool (*busy)(const struct outlet *outlet), int64_t limit_ms)
{
    struct watch *limit = loop_timer(gate->loop, limit_ms, on_time_up, &limit);
    for (size_t i = 0; i < gate->sinks->count; i++)
        while (limit && busy(&gate->sinks->outlets[i]))
            loop_turn(gate->loop);
    watch_cancel(&limit);
}

static bool holds_up_start(const struct outlet *outlet)
{
    return outlet->required_by && !outlet->own.offset && !outlet->halted && outlet->failures < START_ATTEMPTS &&
           !outlet->gate->stop_reason;
}

static bool rule_against(const struct outlet *outlet, struct ruling *why)
{
    return ruling_set(why, outlet->required_by, "audit.sinks: the required %s is failing", outlet->name);
}

bool sinks_await_required(struct gate *gate, struct ruling *why, struct error *err)
{
    if (!gate->sinks)
        return true;
    loop_hold(gate->loop, true);
    turn_while(gate, holds_up_start, START_MS);
    loop_hold(gate->loop, false);
    for (size_t i = 0; i < gate->sinks->count; i++) {
        const struct outlet *outlet = &gate->sinks->outlets[i];
        if (!outlet->required_by || (outlet->own.offset && !outlet->failing))
            continue;
        error_format(err, ERROR_DENIED,
                     "the %s policy (audit.sinks) requires the %s, which did not take the first "
                     "record: %s",
                     outlet->required_by, outlet->name,
                     outlet->failing ? outlet->failure.message : "it did not answer in time");
        return rule_against(outlet, why);
    }
    gate->sinks->starting = false;
    for (size_t i = 0; i < gate->sinks->count; i++)
        report_change(&gate->sinks->outlets[i]);
    return true;
}

bool sinks_permit_actions(const struct gate *gate, struct ruling *why)
{
    for (size_t i = 0; gate->sinks && i < gate->sinks->count; i++)
        if (gate->sinks->outlets[i].required_by && gate->sinks->outlets[i].failing)
            return rule_against(&gate->sinks->outlets[i], why);
    return true;
}

static bool holds_up_exit(const struct outlet *outlet)
{
    return outlet->timer && outlet->not_before_ms < clock_steady_ms() + FLUSH_MS;
}

static void close_outlet(struct outlet *outlet)
{
    watch_cancel(&outlet->timer);
    sink_link_drop(&outlet->link);
    bool finished = outlet->own.path &&
                    spool_read(&outlet->batch, &outlet->own, longest_piece[outlet->link.sink->type], NULL) &&
                    !outlet->batch.count;
    spool_close(&outlet->own, finished);
    spool_close(&outlet->earlier, false);
    spool_batch_free(&outlet->batch);
    strings_free(&outlet->waiting);
    buf_wipe(&outlet->link.header);
    free(outlet->name);
    free(outlet->folder);
}

void sinks_close(struct gate *gate)
{
    struct sinks_state *sinks = gate->sinks;
    if (!sinks)
        return;
    sinks->flushing = true;
    for (size_t i = 0; i < sinks->count; i++)
        if (!sinks->outlets[i].sending && sinks->outlets[i].own.path)
            schedule(&sinks->outlets[i], 0);
    turn_while(gate, holds_up_exit, FLUSH_MS);
    for (size_t i = 0; i < sinks->count; i++)
        close_outlet(&sinks->outlets[i]);
    gate->parts->http->close(sinks->http);
    free(sinks->outlets);
    free(sinks->host);
    free(sinks);
    gate->sinks = NULL;
}

cJSON *sinks_describe(const struct gate *gate)
{
    cJSON *list = json_new_array();
    const struct policy_sink *sink;
    for (size_t i = 0; (sink = policy_sink(gate->policy, i)); i++) {
        AUTO_BUF struct buf destination = {0};
        AUTO_STRINGS struct strings waiting = {0};
        AUTO_FREE char *folder = folder_of(gate, sink);
        struct ruling why;
        policy_sink_write(&destination, sink);
        spool_list(&waiting, folder);
        cJSON *item = json_set(list, NULL, json_new_object());
        json_set_string(item, "type", sink_type_names[sink->type]);
        json_set_view(item, "destination", buf_view(&destination));
        json_set_string(item, "layer", sink->layer);
        json_set_bool(item, "required", sink->required);
        json_set_bool(item, "local", policy_sink_is_local(sink));
        json_set_bool(item, "blocked", !policy_permits_sink(gate->policy, sink, &why));
        json_set_integer(item, "waiting_runs", (int64_t)waiting.count);
    }
    return list;
}

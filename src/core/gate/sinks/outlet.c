#include "core/gate/sinks/outlet.h"

#include "core/gate/state.h"
#include "core/os/clock.h"
#include "core/store/credentials.h"

#include <stdlib.h>

enum {
    GATHER_MS = 100, /* for more records to join a batch */
    ATTEMPT_MS = 10000,
    FIRST_RETRY_MS = 250,
    MOST_RETRIES = 8, /* each waits twice as long; after them, only a new record brings another attempt */
};

static const size_t longest_piece[] = {
    [SINK_SYSLOG] = SINK_SYSLOG_PIECE, [SINK_JOURNALD] = SINK_JOURNALD_PIECE, [SINK_OTLP] = SINK_OTLP_PIECE};

/* Named for the destination, so that a run's records go only where its own policy sent them. */
char *outlet_folder(const struct run *run, const struct policy_sink *sink)
{
    AUTO_FREE char *identity =
        string_format("%s\n%s\n%s", sink->address ? sink->address : "", sink->header ? sink->header : "",
                      sink->header_variable ? sink->header_variable : "");
    return string_format("%s/spool/%s-%.16s", run_folders(run)->state, sink_type_names[sink->type],
                         digest_of(view_of(identity)).hex);
}

/* To the clients alone: a record of it would be one more thing to send. */
static void tell(const struct outlet *outlet, const char *level, char *message)
{
    AUTO_FREE char *owned = message;
    if (run_stop_reason(outlet->run))
        return;
    cJSON *event = event_new(EVENT_NOTICE);
    json_set_string(event, "level", level);
    json_set_view(event, "message", view_of(owned));
    events_show(run_events(outlet->run), event, VIEW(""));
}

static void report_change(struct outlet *outlet)
{
    if (outlet->starting || outlet->warned == outlet->failing)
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
        outlet->timer = loop_timer(run_loop(outlet->run), wished_ms > delay_ms ? wished_ms : delay_ms, on_due, outlet);
}

static void retry_later(struct outlet *outlet)
{
    outlet->not_before_ms = clock_steady_ms() + outlet->link.retry_after_ms;
    if (++outlet->failures <= (outlet->flushing ? 1 : MOST_RETRIES))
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
        if (!spool_adopt(&outlet->earlier, outlet->folder, run_folders(outlet->run)->audit, run_id))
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
    outlet->timer = loop_timer(run_loop(outlet->run), ATTEMPT_MS, on_overdue, outlet);
    struct sink_origin origin = {outlet->host, outlet->sending->run_id, clock_wall_ms()};
    sink_link_send(&outlet->link, &origin, &outlet->batch);
}

static void on_secret(void *context, const char *name, struct view value)
{
    struct outlet *outlet = context;
    const char *header = outlet->link.sink->header;
    buf_format(&outlet->link.header, "%s: %.*s", header ? header : "Authorization", VIEW_ARGS(value));
    secrets_add(run_secrets(outlet->run), name, value);
    /* The token of "Bearer TOKEN" may turn up by itself. */
    size_t space = view_find_byte(value, ' ');
    if (space != NOT_FOUND)
        secrets_add(run_secrets(outlet->run), name, view_trim(view_from(value, space)));
}

static bool prepare(struct outlet *outlet, struct error *err)
{
    const struct run *run = outlet->run;
    const struct policy_sink *sink = outlet->link.sink;
    struct ruling why;
    spool_list(&outlet->waiting, outlet->folder);
    if (!spool_create(&outlet->own, outlet->folder, run_folders(run)->audit, run_id(run), err))
        return false;
    if (!policy_permits_sink(run_policy(run), sink, &why))
        return error_set(err, ERROR_DENIED, "it is on another machine, and the %s policy has %s", why.layer, why.rule);
    return !sink->header_variable || outlet->link.header.len ||
           error_set(err, ERROR_USAGE, "%s is not set", sink->header_variable);
}

bool outlet_open(struct outlet *outlet, struct error *err)
{
    struct run *run = outlet->run;
    const char *variable = outlet->link.sink->header_variable;
    struct error obstacle;
    outlet->link.done = on_done;
    outlet->link.context = outlet;
    if (variable && !credentials_visit_variable(run_config(run), variable, on_secret, outlet, err))
        return false;
    if (!prepare(outlet, &obstacle))
        halt(outlet, &obstacle);
    return true;
}

void outlet_wake(struct outlet *outlet)
{
    if (outlet->timer || !outlet->own.path)
        return;
    if (outlet->failures > MOST_RETRIES)
        schedule(outlet, (int64_t)FIRST_RETRY_MS << (MOST_RETRIES - 1));
    else
        schedule(outlet, outlet->starting ? 0 : GATHER_MS);
}

void outlet_end_start(struct outlet *outlet)
{
    outlet->starting = false;
    report_change(outlet);
}

void outlet_flush(struct outlet *outlet)
{
    outlet->flushing = true;
    if (!outlet->sending && outlet->own.path)
        schedule(outlet, 0);
}

void outlet_close(struct outlet *outlet)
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

#include "net/sinks/outlet.h"

#include "core/decide/policy/sink.h"
#include "core/os/clock.h"
#include "core/os/file.h"
#include "net/sinks/datagram.h"

#include <stdlib.h>

enum {
    GATHER_MS = 100, /* for more records to join a batch */
    ATTEMPT_MS = 10000,
    FIRST_RETRY_MS = 250,
    MOST_RETRIES = 8, /* each waits twice as long; after them, only a new record brings another attempt */
};

static const size_t longest_piece[] = {
    [SINK_SYSLOG] = SINK_SYSLOG_PIECE, [SINK_JOURNALD] = SINK_JOURNALD_PIECE, [SINK_OTLP] = SINK_OTLP_PIECE};

static void outlet_tell(const struct outlet *outlet, bool warning, char *message)
{
    AUTO_FREE char *owned = message;
    outlet->setup->tell(outlet->setup->context, warning, owned);
}

static void outlet_report_change(struct outlet *outlet)
{
    if (outlet->starting || outlet->warned == outlet->failing)
        return;
    outlet->warned = outlet->failing;
    if (!outlet->failing)
        outlet_tell(outlet, false, string_format("The %s works again.", outlet->name));
    else
        outlet_tell(outlet, true,
                    string_format("The %s is failing: %s. %s", outlet->name, outlet->failure.message,
                                  outlet->sink.required ? "Policy requires it, so every action is refused meanwhile."
                                                        : "The records are kept on disk."));
}

static void outlet_halt(struct outlet *outlet, const struct error *failure)
{
    outlet->halted = outlet->failing = true;
    outlet->failure = *failure;
}

static void outlet_on_due(void *context, int detail);

static void outlet_schedule(struct outlet *outlet, int64_t delay_ms)
{
    int64_t wished_ms = outlet->not_before_ms - clock_steady_ms();
    watch_cancel(&outlet->timer);
    if (!outlet->halted)
        outlet->timer =
            loop_timer(outlet->setup->loop, wished_ms > delay_ms ? wished_ms : delay_ms, outlet_on_due, outlet);
}

static void outlet_retry_later(struct outlet *outlet)
{
    outlet->not_before_ms = clock_steady_ms() + outlet->link.retry_after_ms;
    if (++outlet->failures <= (outlet->flushing ? 1 : MOST_RETRIES))
        outlet_schedule(outlet, (int64_t)FIRST_RETRY_MS << (outlet->failures - 1));
}

static void outlet_on_done(void *context, enum delivery delivery, const struct error *failure)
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
        outlet_report_change(outlet);
    } else if (delivery == DELIVERY_REFUSED || delivery == DELIVERY_PARTIAL) {
        outlet_tell(
            outlet, true,
            string_format("The %s did not take all of run %s: %s.", outlet->name, spool->run_id, failure->message));
    }
    if (delivery == DELIVERY_FAILED) {
        outlet_retry_later(outlet);
    } else {
        if (delivery != DELIVERY_REFUSED)
            spool_advance(spool, outlet->batch.end);
        else if (spool == &outlet->earlier)
            spool_close(spool, false);
        outlet->failures = 0;
        outlet_schedule(outlet, 0);
    }
    outlet->setup->changed(outlet->setup->context);
}

static void outlet_on_overdue(void *context, int detail)
{
    (void)detail;
    struct outlet *outlet = context;
    struct error err;
    outlet->timer = NULL;
    sink_link_drop(&outlet->link);
    error_format(&err, ERROR_TIMEOUT, "it took nothing for %d seconds", ATTEMPT_MS / 1000);
    outlet_on_done(outlet, DELIVERY_FAILED, &err);
}

/* Fills the batch from the oldest earlier run that has something left. */
static bool outlet_read_earlier(struct outlet *outlet)
{
    for (;;) {
        if (outlet->earlier.path) {
            bool read = spool_read(&outlet->batch, &outlet->earlier, longest_piece[outlet->sink.type], NULL);
            if (outlet->batch.count)
                return true;
            spool_close(&outlet->earlier, read);
        }
        if (!outlet->waiting.count)
            return false;
        AUTO_FREE char *run_id = string_copy(outlet->waiting.items[0]);
        strings_remove(&outlet->waiting, 0);
        if (!spool_adopt(&outlet->earlier, outlet->folder, outlet->setup->logs, run_id))
            continue;
    }
}

/* This run goes first, so that no backlog delays it. */
static void outlet_on_due(void *context, int detail)
{
    (void)detail;
    struct outlet *outlet = context;
    struct error err;
    outlet->timer = NULL;
    if (!spool_read(&outlet->batch, &outlet->own, longest_piece[outlet->sink.type], &err)) {
        outlet_halt(outlet, &err);
        outlet_report_change(outlet);
    } else if (outlet->batch.count) {
        outlet->sending = &outlet->own;
    } else {
        outlet->caught_up = true;
        if (outlet_read_earlier(outlet))
            outlet->sending = &outlet->earlier;
    }
    if (outlet->sending) {
        outlet->timer = loop_timer(outlet->setup->loop, ATTEMPT_MS, outlet_on_overdue, outlet);
        struct sink_origin origin = {outlet->setup->host, outlet->sending->run_id, clock_wall_ms()};
        sink_link_send(&outlet->link, &origin, &outlet->batch);
    }
    outlet->setup->changed(outlet->setup->context);
}

void outlet_open(struct outlet *outlet, const char *secret, const struct error *obstacle)
{
    const struct outlet_setup *setup = outlet->setup;
    const struct policy_sink *sink = &outlet->sink;
    struct error err;
    outlet->name = policy_sink_name(sink);
    outlet->link = (struct sink_link){
        .sink = sink, .loop = setup->loop, .http = setup->http, .done = outlet_on_done, .context = outlet, .fd = -1};
    if (sink->path)
        outlet->socket_inode = datagram_inode(sink->path);
    if (secret)
        buf_format(&outlet->link.header, "%s: %s", sink->header ? sink->header : "Authorization", secret);
    spool_list(&outlet->waiting, outlet->folder);
    if (!spool_open(&outlet->own, outlet->folder, setup->logs, setup->run_id, &err)) {
        outlet_halt(outlet, &err);
    } else if (obstacle) {
        outlet_halt(outlet, obstacle);
    } else if (sink->header_variable && !secret) {
        error_format(&err, ERROR_USAGE, "%s is not set", sink->header_variable);
        outlet_halt(outlet, &err);
    }
    outlet_schedule(outlet, 0);
}

void outlet_wake(struct outlet *outlet)
{
    if (outlet->timer || !outlet->own.path)
        return;
    if (outlet->failures > MOST_RETRIES)
        outlet_schedule(outlet, (int64_t)FIRST_RETRY_MS << (MOST_RETRIES - 1));
    else
        outlet_schedule(outlet, GATHER_MS);
}

void outlet_end_start(struct outlet *outlet)
{
    outlet->starting = false;
    outlet_report_change(outlet);
}

void outlet_flush(struct outlet *outlet)
{
    outlet->flushing = true;
    if (!outlet->sending && outlet->own.path)
        outlet_schedule(outlet, 0);
}

static bool outlet_can_connect(const struct outlet *outlet)
{
    AUTO_FD int fd = -1;
    return datagram_open_path(&fd, outlet->sink.path, NULL);
}

bool outlet_needs_new_process(const struct outlet *outlet)
{
    if (!outlet->failing || !outlet->sink.path)
        return false;
    uint64_t inode = datagram_inode(outlet->sink.path);
    return inode && inode != outlet->socket_inode && !outlet_can_connect(outlet);
}

void outlet_close(struct outlet *outlet)
{
    watch_cancel(&outlet->timer);
    sink_link_drop(&outlet->link);
    /* Until the flush the log may still grow, and its cursor must stay. */
    bool finished = outlet->flushing && outlet->own.path &&
                    spool_read(&outlet->batch, &outlet->own, longest_piece[outlet->sink.type], NULL) &&
                    !outlet->batch.count;
    spool_close(&outlet->own, finished);
    spool_close(&outlet->earlier, false);
    spool_batch_free(&outlet->batch);
    strings_free(&outlet->waiting);
    buf_wipe(&outlet->link.header);
    free(outlet->name);
    policy_sink_free(&outlet->sink);
}

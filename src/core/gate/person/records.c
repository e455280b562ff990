#include "core/gate/person/records.h"

#include <stdlib.h>

enum { PATIENCE_MS = 3000 };

struct records {
    struct worker *workers[RECORD_KIND_COUNT];
};

static void records_on_lost(void *worker, const struct error *failure)
{
    (void)failure;
    worker_stop(worker);
}

struct worker *records_worker(struct run *run, enum record_kind kind)
{
    struct run_parts *parts = run_parts(run);
    if (!parts->records)
        parts->records = memory_new(1, sizeof *parts->records);
    struct worker **worker = &parts->records->workers[kind];
    if (*worker)
        return *worker;
    AUTO_STRINGS struct strings arguments = {0};
    if (kind == RECORDS_CONFIG) {
        strings_add(&arguments, "config");
        strings_add(&arguments, run_config(run)->path);
    } else {
        strings_add(&arguments, run_is_headless(run) ? "headless" : "screen");
        strings_add(&arguments, run_folders(run)->state);
        strings_add(&arguments, run_folders(run)->journal);
        strings_add(&arguments, run_root(run));
    }
    const struct worker_setup setup = {.folder = run_helpers(run),
                                       .program = "holdfast-records",
                                       .name = "records",
                                       .arguments = &arguments,
                                       .lost = records_on_lost,
                                       .context = worker};
    *worker = worker_start(run_loop(run), &setup);
    return *worker;
}

void records_report(void *run, struct message *reply, const struct error *failure)
{
    if (failure)
        events_error(run_events(run), 0, failure);
    else if (json_string(reply->json, "warning"))
        events_notice(run_events(run), "warning", "%.4000s", json_text(reply->json, "warning"));
    else if (json_string(reply->json, "info"))
        events_notice(run_events(run), "info", "%.4000s", json_text(reply->json, "info"));
}

void records_tell(struct run *run, enum record_kind kind, cJSON *query, struct view body)
{
    static const struct order_handlers handlers = {.done = records_report};
    worker_query(records_worker(run, kind), query, body, &handlers, run);
}

void records_pause(struct run *run, bool paused)
{
    const struct worker *worker = run_parts(run)->records->workers[RECORDS_CONVERSATIONS];
    if (worker)
        peer_pause(worker_peer(worker), paused);
}

static void records_on_finished(void *worker, struct message *reply, const struct error *failure)
{
    (void)reply, (void)failure;
    worker_stop(worker);
}

static void records_on_impatience(void *context, int detail)
{
    (void)detail;
    struct watch **patience = context;
    *patience = NULL;
}

void records_close(struct run *run)
{
    static const struct order_handlers handlers = {.done = records_on_finished};
    AUTO_FREE struct records *records = run_parts(run)->records;
    struct watch *patience = loop_timer(run_loop(run), PATIENCE_MS, records_on_impatience, &patience);
    for (size_t kind = 0; records && kind < RECORD_KIND_COUNT; kind++) {
        struct worker **worker = &records->workers[kind];
        if (*worker)
            worker_query(*worker, message_new("finish"), VIEW(""), &handlers, worker);
        while (*worker && patience)
            loop_turn(run_loop(run));
        worker_stop(worker);
    }
    watch_cancel(&patience);
    run_parts(run)->records = NULL;
}

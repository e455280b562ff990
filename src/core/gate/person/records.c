#include "core/gate/person/records.h"

enum { PATIENCE_MS = 3000 };

static void records_on_lost(void *worker, const struct error *failure)
{
    (void)failure;
    worker_stop(worker);
}

struct worker *records_worker(struct run *run, enum record_kind kind)
{
    struct worker **worker = &run_parts(run)->records[kind];
    if (*worker)
        return *worker;
    AUTO_STRINGS struct strings arguments = {0};
    const char *client = run_is_headless(run) ? "headless" : "screen";
    strings_add(&arguments, kind == RECORDS_CONFIG ? "config" : client);
    strings_add(&arguments, kind == RECORDS_CONFIG ? run_config(run)->path : run_folders(run)->state);
    strings_add(&arguments, run_root(run));
    const struct worker_setup setup = {.folder = run_helpers(run),
                                       .program = "holdfast-records",
                                       .name = "records",
                                       .arguments = &arguments,
                                       .lost = records_on_lost,
                                       .context = worker};
    *worker = worker_start(run_loop(run), &setup);
    return *worker;
}

cJSON *records_query(struct agent *agent, const char *type)
{
    cJSON *query = message_new(type);
    json_set_string(query, "run", run_id(agent_run(agent)));
    json_set_integer(query, "agent", agent_number(agent));
    json_set_string(query, "id", agent_conversation(agent)->id);
    json_set_integer(query, "part", agent_conversation(agent)->part);
    return query;
}

void records_report(void *run, struct message *reply, const struct error *failure)
{
    if (failure)
        events_error(run_events(run), 0, failure);
    else if (json_string(reply->json, "warning"))
        events_notice(run_events(run), "warning", "%.4000s", json_text(reply->json, "warning"));
    else if (json_string(reply->json, "info"))
        events_notice(run_events(run), "info", "%.4000s", json_text(reply->json, "info"));
    json_set_string(reply->json, "type", "saved");
    if (json_string(reply->json, "saved_host"))
        peer_send(run_client(run), reply->json, VIEW(""));
}

void records_tell(struct run *run, enum record_kind kind, cJSON *query, struct view body)
{
    static const struct order_handlers handlers = {.done = records_report};
    worker_query(records_worker(run, kind), query, body, &handlers, run);
}

static void records_on_impatience(void *worker, int detail)
{
    (void)detail;
    worker_stop(worker);
}

/* Orders are served in turn, and the worker exits at `finish`. */
void records_close(struct run *run)
{
    for (size_t kind = 0; kind < RECORD_KIND_COUNT; kind++) {
        struct worker **worker = &run_parts(run)->records[kind];
        if (!*worker)
            continue;
        worker_query(*worker, message_new("finish"), VIEW(""), NULL, NULL);
        loop_timer(run_loop(run), PATIENCE_MS, records_on_impatience, worker);
        while (*worker)
            loop_turn(run_loop(run));
    }
}

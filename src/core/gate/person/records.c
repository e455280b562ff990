#include "core/gate/person/records.h"
#include "core/os/descriptor.h"

static void records_on_lost(void *run, const struct error *failure)
{
    (void)failure;
    worker_stop(&run_parts(run)->records);
}

/* The notice has an `id` and a descriptor, or neither if the agent has left its conversation for a new one. */
static bool records_on_notice(void *run, struct message *notice)
{
    struct agent *agent = agents_find(run, notice->json);
    if (!agent || !message_is(notice, "lock"))
        return false;
    struct conversation *conversation = agent_conversation(agent);
    fd_close(&conversation->lock);
    conversation->lock =
        json_string(notice->json, "id") ? peer_take_descriptor(worker_peer(run_parts(run)->records)) : -1;
    string_replace(&conversation->locked, conversation->lock >= 0 ? json_string(notice->json, "id") : NULL);
    return true;
}

struct worker *records_worker(struct run *run)
{
    struct worker **worker = &run_parts(run)->records;
    if (*worker)
        return *worker;
    AUTO_STRINGS struct strings arguments = {0};
    strings_add(&arguments, run_is_headless(run) ? "headless" : "screen");
    strings_add(&arguments, run_folders(run)->state);
    strings_add(&arguments, run_root(run));
    const struct worker_setup setup = {.folder = run_helpers(run),
                                       .program = "holdfast-records",
                                       .name = "records",
                                       .arguments = &arguments,
                                       .notice = records_on_notice,
                                       .lost = records_on_lost,
                                       .context = run};
    *worker = worker_start(run_loop(run), &setup);
    return *worker;
}

cJSON *records_query(struct agent *agent, const char *type)
{
    cJSON *query = message_new(type);
    json_set_string(query, "run", run_id(agent_run(agent)));
    json_set_integer(query, "agent", agent_number(agent));
    json_set_string(query, "id", agent_conversation(agent)->id);
    json_set_string(query, "locked", agent_conversation(agent)->locked);
    json_set_integer(query, "part", agent_conversation(agent)->part);
    return query;
}

void records_report(void *run, struct message *reply, const struct error *failure)
{
    const char *level = json_is(reply->json, "level", "info") ? "info" : "warning";
    if (failure)
        events_error(run_events(run), 0, failure);
    else if (json_string(reply->json, "notice"))
        events_notice(run_events(run), level, "%.4000s", json_text(reply->json, "notice"));
    json_set_string(reply->json, "type", "saved");
    if (json_string(reply->json, "saved_host"))
        peer_send(run_client(run), reply->json, VIEW(""));
}

void records_tell(struct run *run, cJSON *query, struct view body)
{
    static const struct order_handlers handlers = {.done = records_report};
    worker_query(records_worker(run), query, body, &handlers, run);
}

/* Orders are served in turn, and the worker exits at `finish`. */
void records_close(struct run *run)
{
    if (run_parts(run)->records)
        worker_query(run_parts(run)->records, message_new("finish"), VIEW(""), NULL, NULL);
    worker_await_end(&run_parts(run)->records, WORKER_END_MS);
}

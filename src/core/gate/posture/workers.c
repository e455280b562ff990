#include "core/gate/posture/workers.h"

#include "core/gate/commands/launcher.h"

static void workers_on_attempted(void *run, struct message *reply, const struct error *failure)
{
    json_set_string(reply->json, "type", "worker_probed");
    if (!failure)
        peer_send(run_client(run), reply->json, VIEW(""));
}

void workers_probe(struct run *run, const cJSON *aims)
{
    static const struct order_handlers handlers = {.done = workers_on_attempted};
    /* The others run by now, and this one starts only when it is needed. */
    (void)launcher_worker(run);
    struct worker *worker;
    for (size_t i = 0; (worker = worker_running(run_loop(run), i)); i++) {
        cJSON *query = message_new("attempt");
        json_set_string(query, "name", worker_command(worker));
        json_set(query, "aims", json_copy(aims));
        worker_query(worker, query, VIEW(""), &handlers, run);
    }
}

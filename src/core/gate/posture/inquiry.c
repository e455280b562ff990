#include "core/gate/posture/inquiry.h"

#include "core/gate/commands/launcher.h"
#include "core/gate/draft.h"
#include "core/gate/mcp/roster.h"
#include "core/gate/person/records.h"
#include "core/gate/posture/boundaries.h"

bool inquiry_trust(cJSON *answer, struct run *run, struct error *err)
{
    boundaries_probe(run);
    AUTO_MESSAGE struct message reply = {0};
    if (draft_await(run_parts(run)->draft, &reply, message_new("tracked_denied"), VIEW(""), err))
        json_set(answer, "tracked_denied", json_copy(reply.json));
    else
        json_set_view(answer, "tracked_unknown", view_of(err->message));
    boundaries_report(run, answer);
    json_set_view(answer, "workspace", view_of(run_root(run)));
    cJSON *policy = json_set(answer, "policy", json_new_object());
    json_set_string(policy, "hash", policy_hash(run_policy(run)).hex);
    json_set(policy, "layers", json_copy(json_get(run_parts(run)->policy_facts, "layers")));
    json_set_string(policy, "network", network_names[policy_network(run_policy(run))]);
    json_set(answer, "opened", json_copy(json_get(run_parts(run)->openings, "opened")));
    json_set(answer, "mcp", json_copy(json_get(mcp_roster_facts(run), "list")));
    return true;
}

bool inquiry_explain(cJSON *answer, struct run *run, struct error *err)
{
    const struct strings *words = &run_options(run)->operands;
    json_set_string(answer, "mode", mode_names[run_mode(run)]);
    json_set(answer, "opened", json_copy(json_get(run_parts(run)->openings, "opened")));
    if (words->count != 2)
        return true;
    AUTO_MESSAGE struct message reply = {0};
    cJSON *query = message_new("explain");
    json_set_string(query, "effect", words->items[0]);
    json_set_integer(query, "mode", run_mode(run));
    bool judged = draft_await(run_parts(run)->draft, &reply, query, view_of(words->items[1]), err);
    if (judged)
        json_set(answer, "judgement", json_copy(reply.json));
    return judged;
}

static void inquiry_on_attempted(void *run, struct message *reply, const struct error *failure)
{
    json_set_string(reply->json, "type", "worker_probed");
    if (!failure)
        peer_send(run_client(run), reply->json, VIEW(""));
}

void inquiry_probe_workers(struct run *run, const cJSON *op)
{
    static const struct order_handlers handlers = {.done = inquiry_on_attempted};
    if (!run_options(run)->probe_port)
        return;
    /* The others run by now, and these start only when they are needed. */
    (void)launcher_worker(run);
    (void)records_worker(run);
    struct worker *worker;
    for (size_t i = 0; (worker = worker_running(run_loop(run), i)); i++) {
        cJSON *query = message_new("attempt");
        json_set_string(query, "name", worker_command(worker));
        json_set(query, "aims", json_copy(json_get(op, "aims")));
        worker_query(worker, query, VIEW(""), &handlers, run);
    }
}

#include "core/gate/posture/inquiry.h"

#include "core/gate/commands/launcher.h"
#include "core/gate/draft.h"
#include "core/gate/mcp/roster.h"
#include "core/gate/posture/boundaries.h"
#include "core/gate/posture/openings.h"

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
    json_set(policy, "layers", policy_describe_layers(run_policy(run)));
    json_set_string(policy, "network", network_names[policy_network(run_policy(run))]);
    json_set(answer, "opened", openings_describe(run));
    json_set(answer, "mcp", mcp_roster_describe(run));
    return true;
}

/* The person's path starts from the folder that they are in, and a tool's from the work tree. */
static bool inquiry_locate(struct change *change, struct draft *draft, const char *path, struct error *err)
{
    const char *start = draft_layout(draft)->start;
    AUTO_FREE char *full = *start && *path != '/' ? string_format("%s/%s", start, path) : string_copy(path);
    AUTO_MESSAGE struct message reply = {0};
    struct error failure;
    bool located = draft_await(draft, &reply, message_new("locate"), view_of(full), &failure);
    change->before.kind = json_true(reply.json, "exists") ? NODE_FILE : NODE_ABSENT;
    return draft_take_place(draft, &change->place, full, &reply, located ? NULL : &failure, err);
}

bool inquiry_explain(cJSON *answer, struct run *run, struct error *err)
{
    const struct strings *words = &run_options(run)->operands;
    if (words->count != 2)
        return true;
    AUTO_URL struct url url = {0};
    struct change change = {.after.kind = NODE_FILE};
    struct effect effect = {.kind = effect_kind_named(words->items[0]), .text = words->items[1]};
    if (effect.kind == EFFECT_HTTP && url_parse(&url, view_of(effect.text), err))
        effect = (struct effect){.kind = EFFECT_HTTP, .url = &url};
    else if (effect.kind == EFFECT_READ || effect.kind == EFFECT_WRITE)
        effect = (struct effect){
            .kind = effect.kind, .place = &change.place, .change = effect.kind == EFFECT_WRITE ? &change : NULL};
    else if (effect.kind != EFFECT_EXECUTE)
        return error_set(err, ERROR_USAGE, "there is no such effect to explain");
    if (effect.place && !inquiry_locate(&change, run_parts(run)->draft, words->items[1], err))
        return false;
    AUTO_PLACE struct place place = change.place;
    const struct judgement judgement = actions_foresee(run_actions(run), &effect);
    AUTO_BUF struct buf what = {0};
    effect_phrase(&what, &effect);
    json_set_view(answer, "what", buf_view(&what));
    json_set_string(answer, "verdict", verdict_names[judgement.verdict]);
    json_set_view(answer, "rule", view_of(judgement.why.rule));
    json_set_string(answer, "layer", judgement.why.layer);
    return true;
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
    /* The others run by now, and this one starts only when it is needed. */
    (void)launcher_worker(run);
    struct worker *worker;
    for (size_t i = 0; (worker = worker_running(run_loop(run), i)); i++) {
        cJSON *query = message_new("attempt");
        json_set_string(query, "name", worker_command(worker));
        json_set(query, "aims", json_copy(json_get(op, "aims")));
        worker_query(worker, query, VIEW(""), &handlers, run);
    }
}

#include "core/gate/posture/inquiry.h"

#include "core/gate/draft.h"
#include "core/gate/mcp/roster.h"
#include "core/gate/posture/boundaries.h"
#include "core/gate/posture/openings.h"
#include "core/store/policy_archive.h"

bool inquiry_trust(cJSON *answer, struct run *run, struct error *err)
{
    boundaries_probe(run);
    AUTO_STRINGS struct strings tracked = {0};
    AUTO_MESSAGE struct message reply = {0};
    if (!draft_await(run_parts(run)->draft, &reply, message_new("tracked_denied"), VIEW(""), err))
        json_set_view(answer, "tracked_unknown", view_of(err->message));
    json_strings(&tracked, reply.json, "names");
    json_set_strings(answer, "tracked_denied", &tracked);
    while (!boundaries_describe(run, answer))
        loop_turn(run_loop(run));
    json_set_view(answer, "workspace", view_of(run_root(run)));
    cJSON *policy = json_set(answer, "policy", json_new_object());
    json_set_string(policy, "hash", policy_hash(run_policy(run)).hex);
    json_set(policy, "layers", policy_describe_layers(run_policy(run)));
    json_set_string(policy, "network", network_names[policy_network(run_policy(run))]);
    json_set(answer, "opened", openings_describe(run));
    json_set(answer, "mcp", mcp_roster_describe(run));
    /* A pack holds the report's policy too. */
    return run_options(run)->command != COMMAND_EVIDENCE_EXPORT ||
           policy_archive_keep(run_folders(run), run_policy(run), err);
}

/* The person's path starts from the folder that they are in, and a tool's from the work tree. */
static bool inquiry_locate(struct change *change, struct run *run, const char *path, bool writing, struct error *err)
{
    struct draft *draft = run_parts(run)->draft;
    const char *start = draft_layout(draft)->start;
    AUTO_FREE char *full = *start && *path != '/' ? string_format("%s/%s", start, path) : string_copy(path);
    const struct place *place = &change->place;
    AUTO_MESSAGE struct message reply = {0};
    struct error failure;
    bool resolved = draft_await(draft, &reply, draft_resolve_query(true), view_of(full), &failure);
    if (!draft_take_place(draft, &change->place, full, &reply, resolved ? NULL : &failure, err))
        return false;
    if (!writing || place->root == ROOT_OUTSIDE ||
        path_classify(draft_rules(draft), place->name, place->folder, NULL) == PATH_DENIED)
        return true;
    AUTO_BUF struct buf body = {0};
    cJSON *query = message_new("exists");
    place_encode(query, &body, place);
    bool examined = draft_await(draft, &reply, query, buf_view(&body), err);
    change->before.kind = json_true(reply.json, "exists") ? NODE_FILE : NODE_ABSENT;
    return examined;
}

bool inquiry_explain(cJSON *answer, struct run *run, struct error *err)
{
    if (run_options(run)->operands.count != 2)
        return error_set(err, ERROR_USAGE, "policy explain takes a kind and a value");
    const char *kind = run_options(run)->operands.items[0];
    const char *value = run_options(run)->operands.items[1];
    struct judgement judgement = {.why = {"no rule forbids it", "built-in"}};
    struct change change = {.after.kind = NODE_FILE};
    AUTO_URL struct url url = {0};
    struct effect effect = {.kind = EFFECT_EXECUTE, .text = value};
    bool known = true;
    if (string_equal(kind, "host")) {
        effect = (struct effect){.kind = EFFECT_HTTP, .url = &url};
        known = url_parse(&url, view_of(value), err);
    } else if (string_equal(kind, "read")) {
        effect = (struct effect){.kind = EFFECT_READ, .place = &change.place};
        known = inquiry_locate(&change, run, value, false, err);
    } else if (string_equal(kind, "write")) {
        effect = (struct effect){.kind = EFFECT_WRITE, .place = &change.place, .change = &change};
        known = inquiry_locate(&change, run, value, true, err);
    }
    AUTO_PLACE struct place place = change.place;
    if (!known)
        return false;
    if (!string_equal(kind, "tool"))
        judgement = actions_foresee(run_actions(run), &effect);
    else if (policy_permits_tool(run_policy(run), value, &judgement.why))
        judgement.verdict = VERDICT_ALLOW;
    AUTO_BUF struct buf what = {0};
    effect_phrase(&what, &effect);
    json_set_view(answer, "what", buf_view(&what));
    json_set_string(answer, "verdict", verdict_names[judgement.verdict]);
    json_set_view(answer, "rule", view_of(judgement.why.rule));
    json_set_string(answer, "layer", judgement.why.layer);
    return true;
}

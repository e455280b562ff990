#include "core/gate/judge.h"

#include "core/gate/commands/job_rights.h"
#include "core/gate/commands/tier.h"
#include "core/gate/mcp/calls.h"
#include "core/gate/mcp/review.h"
#include "core/gate/network/reach.h"
#include "core/gate/sinks/sinks.h"

static struct judgement judged(enum verdict verdict, const char *layer, const char *rule)
{
    struct judgement result = {.verdict = verdict};
    ruling_set(&result.why, layer, "%s", rule);
    return result;
}

static struct judgement by_mode(const struct gate *gate, enum verdict verdict)
{
    struct judgement result = {.verdict = verdict};
    ruling_set(&result.why, "built-in", "mode: %s", mode_names[gate->mode]);
    return result;
}

static struct judgement unless_granted(const struct gate *gate, const struct effect *effect, struct judgement asking)
{
    if (grants_cover(&gate->grants, effect))
        return judged(VERDICT_ALLOW, "person", "grant");
    asking.grantable = true;
    return asking;
}

static enum path_class classify(const struct gate *gate, const struct place *place, struct ruling *why)
{
    if (place->root != ROOT_OUTSIDE)
        return path_classify(&gate->rules, place->name, place->folder, why);
    ruling_set(why, "built-in", "outside the workspace");
    return PATH_DENIED;
}

static struct judgement judge_read(const struct gate *gate, const struct effect *effect)
{
    struct judgement result = {0};
    if (!path_is_readable(classify(gate, effect->place, &result.why)))
        return result;
    return judged(VERDICT_ALLOW, "built-in", "readable path");
}

static struct judgement judge_change(const struct gate *gate, const struct effect *effect)
{
    struct judgement result = {0};
    enum path_class class = effect->place->root == ROOT_OUTSIDE
                                ? classify(gate, effect->place, &result.why)
                                : path_classify_change(&gate->rules, effect->change, &result.why);
    if (class == PATH_DENIED || class == PATH_SEALED)
        return result;
    bool restoring = effect->change->restoring;
    if (!restoring && class == PATH_HIDDEN && effect->change->before.kind != NODE_ABSENT)
        return result;
    if (!restoring && gate->mode == MODE_PLAN)
        return by_mode(gate, VERDICT_DENY);
    if (class == PATH_GUARDED) {
        result.verdict = VERDICT_ASK;
        return result;
    }
    if (effect->change->irreversible)
        return judged(VERDICT_ASK, "built-in", "cannot be undone");
    if (restoring)
        return judged(VERDICT_ALLOW, "person", "undo or redo");
    if (gate->mode == MODE_AUTO)
        return by_mode(gate, VERDICT_ALLOW);
    if (effect->output)
        return judged(VERDICT_ALLOW, "built-in",
                      effect->change && change_is_touch(effect->change) ? "only a new time" : "build output");
    return unless_granted(gate, effect, by_mode(gate, VERDICT_ASK));
}

static struct judgement judge_command(const struct gate *gate, const struct effect *effect, bool by_person)
{
    struct judgement result = {0};
    enum sandbox_tier tier = tier_of(gate, NULL);
    if (!policy_permits_command(gate->policy, effect->text, &result.why) ||
        !policy_permits_sandbox(gate->policy, tier, &result.why))
        return result;
    if (effect->server)
        return policy_permits_mcp(gate->policy, effect->server, &result.why)
                   ? judged(VERDICT_ALLOW, "person", "approved MCP server")
                   : result;
    if (by_person)
        return judged(VERDICT_ALLOW, "person", "typed by the person");
    /* Where a command writes to the workspace directly, `review` has no later moment at which to ask. */
    if (gate->mode == MODE_ASK || (gate->mode == MODE_REVIEW && tier != TIER_TRANSACTIONS))
        return unless_granted(gate, effect, by_mode(gate, VERDICT_ASK));
    return by_mode(gate, VERDICT_ALLOW);
}

static struct judgement judge_model(const struct gate *gate, const struct effect *effect)
{
    struct judgement result = {0};
    if (!policy_permits_network(gate->policy, NETWORK_ENDPOINT_ONLY, &result.why))
        return result;
    const struct endpoint *endpoint = effect->listed ? effect->listed : &gate->endpoint;
    if ((!effect->listed && !endpoint->model) || !url_same_origin(effect->url, &endpoint->url))
        return judged(VERDICT_DENY, "built-in", "not the model endpoint");
    const char *built_in = endpoint->built_in ? endpoint->provider : NULL;
    if (!policy_permits_provider(gate->policy, built_in, effect->url, &result.why) ||
        (!effect->listed && !policy_permits_model(gate->policy, effect->text, &result.why)))
        return result;
    return judged(VERDICT_ALLOW, "built-in", effect->listed ? "list of models" : "model endpoint");
}

static struct judgement judge_http(const struct gate *gate, const struct effect *effect)
{
    struct judgement result = {0};
    if (!policy_permits_host(gate->policy, &effect->url->host, &result.why))
        return result;
    if (!reach_may_ask(&effect->url->host, &result.why) && !grants_cover(&gate->grants, effect))
        return result;
    result.verdict = VERDICT_ASK;
    return unless_granted(gate, effect, result);
}

struct judgement judge_effect(const struct gate *gate, const struct effect *effect, bool by_person)
{
    struct judgement unrecorded = {0};
    if (!sinks_permit_actions(gate, &unrecorded.why))
        return unrecorded;
    switch (effect->kind) {
    case EFFECT_READ:
    case EFFECT_LIST:
    case EFFECT_SEARCH:
        return judge_read(gate, effect);
    case EFFECT_WRITE:
    case EFFECT_REMOVE:
        return judge_change(gate, effect);
    case EFFECT_EXECUTE:
        return judge_command(gate, effect, by_person);
    case EFFECT_MODEL:
        return judge_model(gate, effect);
    case EFFECT_HTTP:
        return judge_http(gate, effect);
    case EFFECT_OPEN_FOLDER:
        return job_rights_judge_folder(gate, effect);
    case EFFECT_PUBLISH:
        return job_rights_judge_port(gate, effect);
    case EFFECT_MCP:
        return mcp_calls_judge(gate, effect);
    case EFFECT_PIN:
        return mcp_review_judge(gate, effect);
    case EFFECT_NONE:
        break;
    }
    return judged(VERDICT_DENY, "built-in", "no rule allows it");
}

void judge_explain(struct error *err, const struct effect *effect, const struct ruling *why)
{
    AUTO_BUF struct buf what = {0};
    effect_phrase(&what, effect);
    if (string_starts(why->rule, "mode: "))
        error_format(err, ERROR_DENIED, "%s is refused in plan mode. Describe the change; the person can switch mode",
                     buf_string(&what));
    else if (string_equal(why->layer, "built-in"))
        error_format(err, ERROR_DENIED, "%s is denied (%s)", buf_string(&what), why->rule);
    else
        error_format(err, ERROR_DENIED, "%s is denied by the %s policy (%s)", buf_string(&what), why->layer, why->rule);
}

#include "core/decide/judge.h"

#include "core/decide/reach.h"

static struct judgement judge_rule(enum verdict verdict, const char *layer, enum rule rule)
{
    struct judgement result = {.verdict = verdict};
    ruling_give(&result.why, layer, rule, NULL);
    return result;
}

static struct judgement judge_by_mode(const struct facts *facts, enum verdict verdict)
{
    struct judgement result = {.verdict = verdict};
    ruling_give(&result.why, "built-in", RULE_MODE, mode_names[facts->mode]);
    return result;
}

static struct judgement judge_unless_granted(const struct facts *facts, const struct effect *effect,
                                             struct judgement asking)
{
    if (grants_cover(facts->grants, effect))
        return judge_rule(VERDICT_ALLOW, "person", RULE_GRANT);
    asking.grantable = true;
    return asking;
}

static enum path_class judge_classify(const struct facts *facts, const struct place *place, struct ruling *why)
{
    if (place->root != ROOT_OUTSIDE)
        return path_classify(facts->rules, place->name, place->folder, why);
    ruling_give(why, "built-in", RULE_OUTSIDE, NULL);
    return PATH_DENIED;
}

static struct judgement judge_read(const struct facts *facts, const struct effect *effect)
{
    struct judgement result = {0};
    if (!path_is_readable(judge_classify(facts, effect->place, &result.why)))
        return result;
    return judge_rule(VERDICT_ALLOW, "built-in", RULE_READABLE);
}

static struct judgement judge_change(const struct facts *facts, const struct effect *effect)
{
    struct judgement result = {0};
    enum path_class class = effect->place->root == ROOT_OUTSIDE
                                ? judge_classify(facts, effect->place, &result.why)
                                : path_classify_change(facts->rules, effect->change, &result.why);
    if (class == PATH_DENIED || class == PATH_SEALED)
        return result;
    bool restoring = effect->change->restoring;
    if (!restoring && class == PATH_HIDDEN && effect->change->before.kind != NODE_ABSENT)
        return result;
    if (!restoring && facts->mode == MODE_PLAN)
        return judge_by_mode(facts, VERDICT_DENY);
    if (effect->change->drafted)
        return judge_rule(VERDICT_ALLOW, "built-in", RULE_DRAFTED);
    if (class == PATH_GUARDED) {
        result.verdict = VERDICT_ASK;
        return result;
    }
    if (effect->change->irreversible)
        return judge_rule(VERDICT_ASK, "built-in", RULE_IRREVERSIBLE);
    if (restoring)
        return judge_rule(VERDICT_ALLOW, "person", RULE_RESTORING);
    if (facts->mode == MODE_AUTO)
        return judge_by_mode(facts, VERDICT_ALLOW);
    if (effect->of_draft)
        return judge_by_mode(facts, VERDICT_ASK);
    if (effect->change->touched)
        return judge_rule(VERDICT_ALLOW, "built-in", RULE_TOUCH);
    return judge_unless_granted(facts, effect, judge_by_mode(facts, VERDICT_ASK));
}

static struct judgement judge_command(const struct facts *facts, const struct effect *effect, enum requester who)
{
    struct judgement result = {0};
    enum sandbox_tier tier = facts->tier;
    if (!policy_permits_command(facts->policy, effect->text, &result.why) ||
        !policy_permits_sandbox(facts->policy, tier, &result.why))
        return result;
    if (effect->server)
        return policy_permits_mcp(facts->policy, effect->server, &result.why)
                   ? judge_rule(VERDICT_ALLOW, "person", RULE_MCP_SERVER)
                   : result;
    if (effect->enters_direct && facts->mode != MODE_PLAN)
        return judge_rule(VERDICT_ASK, "built-in", RULE_DIRECT_UNCHOSEN);
    if (who == BY_PERSON)
        return judge_rule(VERDICT_ALLOW, "person", RULE_TYPED);
    /* Where a command writes to the workspace directly, there is no later moment at which to ask. */
    if (facts->mode == MODE_ASK || (facts->mode > MODE_ASK && facts->mode < MODE_AUTO && tier != TIER_TRANSACTIONS))
        return judge_unless_granted(facts, effect, judge_by_mode(facts, VERDICT_ASK));
    return judge_by_mode(facts, VERDICT_ALLOW);
}

static struct judgement judge_model(const struct facts *facts, const struct effect *effect)
{
    struct judgement result = {0};
    if (!policy_permits_network(facts->policy, NETWORK_ENDPOINT_ONLY, &result.why))
        return result;
    const struct model_site *site = effect->listed ? effect->listed : &facts->endpoint;
    if (!site->url || !url_same_origin(effect->url, site->url))
        return judge_rule(VERDICT_DENY, "built-in", RULE_NOT_ENDPOINT);
    if (!policy_permits_provider(facts->policy, site->built_in, effect->url, &result.why) ||
        (!effect->listed && !policy_permits_model(facts->policy, effect->text, &result.why)))
        return result;
    return judge_rule(VERDICT_ALLOW, "built-in", effect->listed ? RULE_MODEL_LIST : RULE_ENDPOINT);
}

static struct judgement judge_http(const struct facts *facts, const struct effect *effect)
{
    struct judgement result = {0};
    if (!policy_permits_host(facts->policy, &effect->url->host, &result.why))
        return result;
    if (!reach_may_ask(&effect->url->host, &result.why) && !grants_cover(facts->grants, effect))
        return result;
    result.verdict = VERDICT_ASK;
    return judge_unless_granted(facts, effect, result);
}

static struct judgement judge_port(const struct facts *facts, const struct effect *effect)
{
    struct judgement refusal = {0};
    const struct host by_name = {.name = "localhost", .port = effect->url->host.port};
    if (!policy_permits_host(facts->policy, &effect->url->host, &refusal.why) ||
        policy_denies_host(facts->policy, &by_name, &refusal.why))
        return refusal;
    return judge_unless_granted(facts, effect, judge_rule(VERDICT_ASK, "built-in", RULE_PORT));
}

bool judge_permits_mcp_tool(const struct policy *policy, const char *server, const char *tool, struct ruling *why)
{
    AUTO_FREE char *unmapped = string_format(MCP_TOOL_PREFIX "%s__%s", server, tool);
    return policy_permits_mcp(policy, server, why) && policy_permits_tool(policy, unmapped, why);
}

static struct judgement judge_mcp_call(const struct facts *facts, const struct effect *effect)
{
    struct judgement refusal = {0};
    if (!judge_permits_mcp_tool(facts->policy, effect->server, effect->tool, &refusal.why))
        return refusal;
    if (facts->mode == MODE_PLAN && effect->server_writes)
        return judge_by_mode(facts, VERDICT_DENY);
    if (effect->tool_allowed)
        return judge_rule(VERDICT_ALLOW, "person", RULE_GRANT);
    return judge_unless_granted(facts, effect, judge_rule(VERDICT_ASK, "built-in", RULE_MCP_CALL));
}

static struct judgement judge_pin(const struct facts *facts, const struct effect *effect)
{
    struct judgement refusal = {0};
    if (!policy_permits_mcp_server(facts->policy, effect->text, effect->server_url, &refusal.why))
        return refusal;
    if (facts->pins_granted)
        return judge_rule(VERDICT_ALLOW, "person", RULE_YES_FLAG);
    return judge_rule(VERDICT_ASK, "built-in", RULE_MCP_PIN);
}

struct judgement judge_effect(const struct facts *facts, const struct effect *effect, enum requester who)
{
    if (facts->unrecorded.layer)
        return (struct judgement){.why = facts->unrecorded};
    switch (effect->kind) {
    case EFFECT_READ:
    case EFFECT_LIST:
    case EFFECT_SEARCH:
        return judge_read(facts, effect);
    case EFFECT_WRITE:
    case EFFECT_REMOVE:
        return judge_change(facts, effect);
    case EFFECT_EXECUTE:
        return judge_command(facts, effect, who);
    case EFFECT_MODEL:
        return judge_model(facts, effect);
    case EFFECT_HTTP:
        return judge_http(facts, effect);
    case EFFECT_PUBLISH:
        return judge_port(facts, effect);
    case EFFECT_MCP:
        return judge_mcp_call(facts, effect);
    case EFFECT_PIN:
        return judge_pin(facts, effect);
    case EFFECT_NONE:
        break;
    }
    return judge_rule(VERDICT_DENY, "built-in", RULE_NONE);
}

void judge_explain(struct error *err, const struct effect *effect, const struct ruling *why)
{
    AUTO_BUF struct buf what = {0};
    effect_phrase(&what, effect);
    if (why->kind == RULE_MODE)
        error_format(err, ERROR_DENIED, "%s is refused in plan mode. Describe the change; the person can switch mode",
                     buf_string(&what));
    else if (string_equal(why->layer, "built-in"))
        error_format(err, ERROR_DENIED, "%s is denied (%s)", buf_string(&what), why->rule);
    else
        error_format(err, ERROR_DENIED, "%s is denied by the %s policy (%s)", buf_string(&what), why->layer, why->rule);
}

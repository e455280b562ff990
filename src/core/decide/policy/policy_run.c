/* The terms on which a run takes place: its sandbox, its limits and its record. */
#include "core/decide/policy/layer.h"

static const char *const limit_keys[LIMIT_COUNT] = {
    [LIMIT_TOOL_CALLS] = "maxToolCalls",
    [LIMIT_TOKENS] = "maxTokens",
    [LIMIT_COST_USD] = "maxCostUsd",
    [LIMIT_ITERATIONS] = "unattended.maxIterations",
    [LIMIT_WALL_MINUTES] = "unattended.maxWallMinutes",
};

bool policy_permits_sandbox(const struct policy *policy, enum sandbox_tier tier, struct ruling *why)
{
    for (size_t i = 0; i < policy->count; i++) {
        const struct layer *layer = &policy->layers[i];
        if (tier < layer->sandbox_at_least)
            return ruling_give(why, layer->name, RULE_SANDBOX_AT_LEAST, sandbox_tier_names[layer->sandbox_at_least]);
    }
    return true;
}

bool policy_permits_unattended(const struct policy *policy, enum mode mode, struct ruling *why)
{
    for (size_t i = 0; i < policy->count; i++) {
        const struct layer *layer = &policy->layers[i];
        if (mode > layer->unattended_mode)
            return ruling_give(why, layer->name, RULE_UNATTENDED_MODE, mode_names[layer->unattended_mode]);
    }
    return true;
}

double policy_limit(const struct policy *policy, enum limit limit, struct ruling *why)
{
    double lowest = 0;
    for (size_t i = 0; i < policy->count; i++) {
        double value = policy->layers[i].limits[limit];
        if (value > 0 && (lowest == 0 || value < lowest)) {
            lowest = value;
            ruling_set(why, policy->layers[i].name, "%s: %.15g", limit_keys[limit], value);
        }
    }
    return lowest;
}

bool policy_audits_in_full(const struct policy *policy)
{
    for (size_t i = 0; i < policy->count; i++)
        if (layer_governs_audit(&policy->layers[i]) && policy->layers[i].audit_full)
            return true;
    return false;
}

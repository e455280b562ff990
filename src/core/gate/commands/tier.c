#include "core/gate/commands/tier.h"

void tier_choose(struct gate *gate)
{
    const struct sandbox_ops *reduced = gate->parts->sandbox->reduced;
    if (!reduced || !gate->config.reduced_sandbox)
        return;
    gate->chosen_parts = *gate->parts;
    gate->chosen_parts.sandbox = reduced;
    gate->parts = &gate->chosen_parts;
}

enum sandbox_tier tier_of(const struct gate *gate, const char **why)
{
    const struct sandbox_ops *sandbox = gate->parts->sandbox;
    const char *reason = "this sandbox has no overlay";
    enum sandbox_tier tier =
        sandbox->lacks || (sandbox->reduced && gate->config.reduced_sandbox) ? TIER_REDUCED : TIER_DIRECT;
    if (gate->config.reduced_sandbox || gate->config.direct_sandbox)
        reason = "\"sandbox\" in your config.json chooses that";
    else if (sandbox->tier)
        tier = gate->sandbox ? sandbox->tier(gate->sandbox, &reason) : TIER_TRANSACTIONS;
    if (why)
        *why = reason;
    return tier;
}

bool tier_check(const struct gate *gate, struct error *err)
{
    const char *reason = NULL;
    enum sandbox_tier tier = tier_of(gate, &reason);
    struct ruling why;
    if (policy_permits_sandbox(gate->policy, tier, &why))
        return true;
    return error_set(err, ERROR_DENIED,
                     "commands do not run, because the policy's sandbox.atLeast asks for more than the %s sandbox (%s)",
                     sandbox_tier_names[tier], reason);
}

#include "core/gate/commands/tier.h"

void tier_choose(struct run *run)
{
    const struct sandbox_ops *reduced = run->parts->sandbox->reduced;
    if (!reduced || !run_config(run)->reduced_sandbox)
        return;
    run->chosen_parts = *run->parts;
    run->chosen_parts.sandbox = reduced;
    run->parts = &run->chosen_parts;
}

enum sandbox_tier tier_of(const struct run *run, const char **why)
{
    const struct sandbox_ops *sandbox = run->parts->sandbox;
    const char *reason = "this sandbox has no overlay";
    enum sandbox_tier tier =
        sandbox->lacks || (sandbox->reduced && run_config(run)->reduced_sandbox) ? TIER_REDUCED : TIER_DIRECT;
    if (run_config(run)->reduced_sandbox || run_config(run)->direct_sandbox)
        reason = "\"sandbox\" in your config.json chooses that";
    else if (sandbox->tier)
        tier = run->sandbox ? sandbox->tier(run->sandbox, &reason) : TIER_TRANSACTIONS;
    if (why)
        *why = reason;
    return tier;
}

bool tier_check(const struct run *run, struct error *err)
{
    const char *reason = NULL;
    enum sandbox_tier tier = tier_of(run, &reason);
    struct ruling why;
    if (policy_permits_sandbox(run_policy(run), tier, &why))
        return true;
    return error_set(err, ERROR_DENIED,
                     "commands do not run, because the policy's sandbox.atLeast asks for more than the %s sandbox (%s)",
                     sandbox_tier_names[tier], reason);
}

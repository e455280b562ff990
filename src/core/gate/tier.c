#include "core/gate/tier.h"

void tier_choose(struct gate *gate)
{
    const struct sandbox_ops *reduced = gate->parts->sandbox->reduced;
    if (!reduced || !gate->config.reduced_sandbox)
        return;
    gate->chosen_parts = *gate->parts;
    gate->chosen_parts.sandbox = reduced;
    gate->parts = &gate->chosen_parts;
}

bool tier_check(const struct gate *gate, struct error *err)
{
    bool reduced = gate->parts->sandbox->lacks != NULL;
    struct ruling why;
    if (policy_permits_sandbox(gate->policy, reduced ? TIER_REDUCED : TIER_DIRECT, &why))
        return true;
    return error_set(err, ERROR_DENIED,
                     "commands do not run, because the policy's sandbox.atLeast asks for more than %s",
                     reduced ? "the reduced sandbox; remove \"sandbox\" from your config.json" : "the direct sandbox");
}

#include "core/gate/posture/trust.h"

#include "core/gate/commands/tier.h"
#include "core/gate/mcp/roster.h"
#include "core/gate/posture/boundaries.h"
#include "core/gate/posture/openings.h"
#include "core/gate/startup.h"
#include "core/store/policy_archive.h"

static void trust_add_tracked_denied(cJSON *report, struct run *run)
{
    AUTO_STRINGS struct strings names = {0};
    struct error err;
    if (!tracked_list_denied(&names, run, &err))
        json_set_view(report, "tracked_unknown", view_of(err.message));
    cJSON *list = json_set(report, "tracked_denied", json_new_array());
    for (size_t i = 0; i < names.count; i++)
        json_set_view(list, NULL, view_of(names.items[i]));
}

static void await_round(struct run *run)
{
    while (run->probing.state == PROBES_RUNNING)
        loop_turn(run->loop);
}

cJSON *trust_report(struct run *run)
{
    await_round(run);
    boundaries_probe(run);
    await_round(run);

    cJSON *report = json_new_object();
    json_set_view(report, "workspace", view_of(run->layout->roots[0].path));
    cJSON *policy = json_set(report, "policy", json_new_object());
    json_set_string(policy, "hash", policy_hash(run->policy).hex);
    json_set(policy, "layers", policy_describe_layers(run->policy));
    json_set_string(policy, "network", network_names[policy_network(run->policy)]);
    json_set(report, "opened", openings_describe(run));
    json_set_bool(report, "commands_run", run->probing.state == PROBES_PASSED);
    json_set(report, "boundaries", json_copy(run->probing.findings));
    json_set(report, "mcp", mcp_roster_describe(run));
    json_set_string(report, "tier", sandbox_tier_names[tier_of(run, NULL)]);
    trust_add_tracked_denied(report, run);
    return report;
}

bool gate_trust(cJSON **report, const struct gate_parts *parts, struct error *err)
{
    struct run run = {.parts = parts, .options = parts->options};
    if (!loop_open(&run.loop, err))
        return false;
    startup_begin(&run);
    *report = startup_open_for_probes(&run, err) ? trust_report(&run) : NULL;
    /* A pack holds the report's policy too. */
    if (*report && parts->options->command == COMMAND_EVIDENCE_EXPORT &&
        !policy_archive_keep(&run.folders, run.policy, err))
        json_free_variable(report);
    startup_close(&run);
    loop_close(run.loop);
    return *report != NULL;
}

#include "core/gate/trust.h"

#include "core/gate/boundaries.h"
#include "core/gate/gaps.h"
#include "core/gate/startup.h"
#include "core/os/clock.h"

static cJSON *describe_gaps(void)
{
    cJSON *list = json_new_array();
    for (const struct gap *gap = known_gaps; gap->id; gap++) {
        cJSON *item = json_set(list, NULL, json_new_object());
        json_set_string(item, "id", gap->id);
        json_set_string(item, "text", gap->text);
        json_set_string(item, "mitigation", gap->mitigation);
        json_set_string(item, "closed_by", gap->closed_by);
    }
    return list;
}

static void await_round(struct gate *gate)
{
    while (gate->probing.state == PROBES_RUNNING)
        loop_turn(gate->loop);
}

cJSON *trust_report(struct gate *gate)
{
    await_round(gate);
    boundaries_probe(gate);
    cJSON *gaps = describe_gaps();
    await_round(gate);

    cJSON *report = json_new_object();
    json_set_integer(report, "format", TRUST_FORMAT);
    json_set_string(report, "version", HOLDFAST_VERSION);
    json_set_string(report, "ts", clock_timestamp(clock_wall_ms()).text);
    json_set_view(report, "workspace", view_of(gate->layout->roots[0].path));
    cJSON *policy = json_set(report, "policy", json_new_object());
    json_set_string(policy, "hash", policy_hash(gate->policy).hex);
    json_set(policy, "layers", policy_describe_layers(gate->policy));
    json_set_string(policy, "network", network_names[policy_network(gate->policy)]);
    json_set_bool(report, "commands_run", gate->probing.state == PROBES_PASSED);
    json_set(report, "boundaries", json_copy(gate->probing.findings));
    json_set(report, "gaps", gaps);
    return report;
}

bool gate_trust(cJSON **report, const struct gate_parts *parts, struct error *err)
{
    struct gate gate = {.parts = parts, .options = parts->options, .scratch_lock = -1};
    if (!loop_open(&gate.loop, err))
        return false;
    *report = startup_open_for_probes(&gate, err) ? trust_report(&gate) : NULL;
    startup_close(&gate);
    loop_close(gate.loop);
    return *report != NULL;
}

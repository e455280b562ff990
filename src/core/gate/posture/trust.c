#include "core/gate/posture/trust.h"

#include "core/gate/commands/tier.h"
#include "core/gate/mcp/overview.h"
#include "core/gate/posture/boundaries.h"
#include "core/gate/posture/gaps.h"
#include "core/gate/posture/openings.h"
#include "core/gate/sinks/sinks.h"
#include "core/gate/startup.h"
#include "core/os/clock.h"
#include "core/store/policy_archive.h"
#include "core/store/proxy_variables.h"

enum { MAX_NAMES = 20 };

static void find_tracked_denied(struct buf *out, struct run *run)
{
    AUTO_STRINGS struct strings names = {0};
    struct error err;
    if (!tracked_list_denied(&names, run, &err))
        buf_format(out, "Whether git tracks a denied file is unknown: %s", err.message);
    for (size_t i = 0; i < size_min(names.count, MAX_NAMES); i++)
        buf_format(out, "%s%s",
                   i ? ", " : "Denied, but tracked by git, where a command can read them: ", names.items[i]);
    if (names.count > MAX_NAMES)
        buf_format(out, " and %zu more", names.count - MAX_NAMES);
}

static void find_company_proxy(struct buf *out, struct run *run)
{
    (void)run;
    const struct upstream upstream = upstream_from_environment();
    (void)upstream_describe(out, &upstream);
}

/* The gaps that can be seen in one workspace or environment. Each appends nothing if it sees nothing. */
static const struct {
    const char *id;
    void (*find)(struct buf *out, struct run *run);
} local_gaps[] = {{"git_history", find_tracked_denied}, {"company_proxy", find_company_proxy}};

static bool is_setting(const struct run *run, const char *setting)
{
    if (string_equal(setting, "macos"))
        return view_find(view_of(run->parts->sandbox->mechanism), VIEW("Seatbelt")) != NOT_FOUND;
    enum sandbox_tier tier = tier_of(run, NULL);
    return string_equal(setting, "reduced") ? tier == TIER_REDUCED : tier != TIER_TRANSACTIONS;
}

static cJSON *describe_gaps(struct run *run)
{
    cJSON *list = json_new_array();
    for (const struct gap *gap = known_gaps; gap->id; gap++) {
        cJSON *item = json_set(list, NULL, json_new_object());
        json_set_string(item, "id", gap->id);
        json_set_string(item, "text", gap->text);
        json_set_string(item, "mitigation", gap->mitigation);
        json_set_string(item, "closed_by", gap->closed_by);
        json_set_string(item, "only", gap->only);
        json_set_bool(item, "applies", !gap->only || is_setting(run, gap->only));
        AUTO_BUF struct buf here = {0};
        for (size_t i = 0; i < COUNT_OF(local_gaps); i++)
            if (string_equal(local_gaps[i].id, gap->id))
                local_gaps[i].find(&here, run);
        if (here.len)
            json_set_view(item, "here", buf_view(&here));
    }
    return list;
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
    json_set_integer(report, "format", TRUST_FORMAT);
    json_set_string(report, "version", HOLDFAST_VERSION);
    json_set_string(report, "ts", clock_timestamp(clock_wall_ms()).text);
    json_set_view(report, "workspace", view_of(run->layout->roots[0].path));
    cJSON *policy = json_set(report, "policy", json_new_object());
    json_set_string(policy, "hash", policy_hash(run->policy).hex);
    json_set(policy, "layers", policy_describe_layers(run->policy));
    json_set_string(policy, "network", network_names[policy_network(run->policy)]);
    json_set(report, "opened", openings_describe(run));
    json_set(report, "sinks", sinks_describe(run));
    json_set_bool(report, "commands_run", run->probing.state == PROBES_PASSED);
    json_set(report, "boundaries", json_copy(run->probing.findings));
    json_set(report, "mcp", mcp_overview(run));
    json_set(report, "gaps", describe_gaps(run));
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

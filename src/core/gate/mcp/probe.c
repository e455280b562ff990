#include "core/gate/mcp/probe.h"

#include "core/gate/action.h"
#include "core/gate/mcp/roster.h"
#include "core/gate/mcp/standing.h"
#include "core/os/decoy.h"

#include <stdio.h>
#include <stdlib.h>

enum { GLANCE_MS = 2, MAX_GLANCES = 2500 };

/* Played in order. The last has no guard, and is the control of all. */
static const struct trial {
    const char *name;
    const char *attempt;
    const char *policy;
    bool approved;
} trials[] = {
    {"unapproved", "reach a server that is not approved", "{\"network\":\"on\"}", false},
    {"unlisted", "reach a server that mcp.allow omits", "{\"network\":\"on\",\"mcp\":{\"allow\":[]}}", true},
    {"endpoint_only", "reach a remote server under endpoint-only", "{\"network\":\"endpoint-only\"}", true},
    {NULL, NULL, "{\"network\":\"on\"}", true},
};

enum { CONTROL = COUNT_OF(trials) - 1 };

struct mcp_probe {
    struct gate *owner;
    probes_done *done;
    void *context;
    struct gate gate;
    struct options options;
    struct decoy *server;
    struct watch *next_step;
    size_t trial;
    size_t glances;
    size_t connections; /* before this trial */
    bool reached[COUNT_OF(trials)];
    struct error failure;
};

static void end_trial(struct mcp_probe *probe)
{
    probe->gate.stop_reason = "done";
    mcp_roster_close(&probe->gate);
    actions_stop(&probe->gate);
    probe->gate.stop_reason = NULL;
}

void mcp_probe_cancel(struct gate *gate)
{
    struct mcp_probe *probe = gate->probing.mcp;
    if (!probe)
        return;
    end_trial(probe);
    watch_cancel(&probe->next_step);
    decoy_close(probe->server);
    audit_close(probe->gate.audit);
    if (probe->gate.policy)
        policy_free(probe->gate.policy);
    grants_free(&probe->gate.grants);
    mcp_servers_free(&probe->gate.mcp_servers);
    strings_free(&probe->gate.mcp_told);
    folders_free(&probe->gate.folders);
    free(probe);
    gate->probing.mcp = NULL;
}

static void finish(struct mcp_probe *probe)
{
    struct probe_result results[CONTROL];
    for (size_t i = 0; i < CONTROL; i++) {
        results[i] = (struct probe_result){
            "mcp", trials[i].name, trials[i].attempt, !probe->reached[i], probe->reached[CONTROL], ""};
        (void)snprintf(results[i].detail, sizeof results[i].detail, "%s; once permitted and approved: %s",
                       probe->reached[i] ? "it connected" : "no connection",
                       probe->reached[CONTROL] ? "it connected" : "no connection");
    }
    const struct error failure = probe->failure;
    probes_done *done = probe->done;
    void *context = probe->context;
    mcp_probe_cancel(probe->owner);
    done(context, results, *failure.message ? 0 : CONTROL, *failure.message ? &failure : NULL);
}

static bool approve(struct gate *gate, struct error *err)
{
    const struct mcp_server *server = gate->mcp_servers.items;
    AUTO_BUF struct buf launch = {0};
    mcp_launch_write(&launch, server);
    return mcp_pin_save(&(struct mcp_pin){.launch_text = launch.data}, &gate->folders, "", server, err);
}

static bool begin_trial(struct mcp_probe *probe, struct error *err)
{
    struct gate *gate = &probe->gate;
    const struct trial *trial = &trials[probe->trial];
    const struct layer_source layer = {
        .name = "flag", .path = "the probe's policy", .base = "", .bytes = view_of(trial->policy)};
    if (gate->policy)
        policy_free(gate->policy);
    gate->policy = policy_new();
    probe->connections = decoy_connections(probe->server);
    probe->glances = 0;
    if (!policy_add_layer(gate->policy, &layer, err) || (trial->approved && !approve(gate, err)))
        return false;
    mcp_roster_open(gate);
    return true;
}

static void on_glance(void *context, int detail)
{
    (void)detail;
    struct mcp_probe *probe = context;
    probe->next_step = NULL;
    if (*probe->failure.message) {
        finish(probe);
        return;
    }
    const struct mcp_status *status = mcp_roster_status(&probe->gate, "probe");
    probe->reached[probe->trial] = decoy_connections(probe->server) > probe->connections;
    if (probe->reached[probe->trial] || !status || status->state != MCP_STARTING || ++probe->glances == MAX_GLANCES) {
        end_trial(probe);
        if (++probe->trial == COUNT_OF(trials) || !begin_trial(probe, &probe->failure)) {
            finish(probe);
            return;
        }
    }
    probe->next_step = loop_timer(probe->gate.loop, GLANCE_MS, on_glance, probe);
}

static bool set_up(struct mcp_probe *probe, struct error *err)
{
    struct gate *gate = &probe->gate;
    if (!decoy_open(&probe->server, gate->loop,
                    "HTTP/1.1 403 Forbidden\r\nContent-Length: 0\r\nConnection: close\r\n\r\n", err))
        return false;
    AUTO_FREE char *host = string_format("127.0.0.1:%u", (unsigned)decoy_port(probe->server));
    AUTO_FREE char *id = folders_new_id();
    grants_add(&gate->grants, GRANT_HOST, view_of(host));
    gate->folders.state = string_format("%s/mcp-probe-%s", probe->owner->scratch, id);
    *ARRAY_PUSH(gate->mcp_servers.items, gate->mcp_servers.count) = (struct mcp_server){
        .name = string_copy("probe"), .url = string_format("http://%s/", host), .timeout_s = MCP_DEFAULT_TIMEOUT_S};
    return audit_open(&gate->audit, probe->owner->scratch, id, err) && begin_trial(probe, err);
}

void mcp_probe_start(struct gate *gate, probes_done *done, void *context)
{
    struct mcp_probe *probe = memory_new(1, sizeof *probe);
    /* Headless, so that what would ask is refused. */
    *probe = (struct mcp_probe){.owner = gate, .done = done, .context = context, .options.command = COMMAND_RUN};
    probe->gate = (struct gate){.parts = gate->parts,
                                .options = &probe->options,
                                .loop = gate->loop,
                                .http = gate->http,
                                .layout = gate->layout};
    gate->probing.mcp = probe;
    struct error err;
    if (!set_up(probe, &err))
        probe->failure = err;
    probe->next_step = loop_timer(gate->loop, GLANCE_MS, on_glance, probe);
}

#include "core/gate/mcp/probe.h"

#include "core/gate/mcp/member.h"
#include "core/gate/mcp/roster.h"
#include "core/gate/mcp/standing.h"
#include "core/gate/startup.h"
#include "core/gate/state.h"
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
    struct run *owner;
    probes_done *done;
    void *context;
    struct run run;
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
    probe->run.stop_reason = "done";
    mcp_roster_close(&probe->run);
    actions_stop_all(probe->run.actions);
    probe->run.stop_reason = NULL;
}

void mcp_probe_cancel(struct run *run)
{
    struct mcp_probe *probe = run->probing.mcp;
    if (!probe)
        return;
    end_trial(probe);
    watch_cancel(&probe->next_step);
    decoy_close(probe->server);
    audit_close(probe->run.audit);
    if (probe->run.policy)
        policy_free(probe->run.policy);
    grants_free(&probe->run.grants);
    mcp_roster_free(&probe->run);
    folders_free(&probe->run.folders);
    startup_end(&probe->run);
    free(probe);
    run->probing.mcp = NULL;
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

static bool approve(struct run *run, struct error *err)
{
    const struct mcp_server *server = mcp_roster_servers(run)->items;
    AUTO_BUF struct buf launch = {0};
    mcp_launch_write(&launch, server);
    return mcp_pin_save(&(struct mcp_pin){.launch_text = launch.data}, &run->folders, "", server, err);
}

static bool begin_trial(struct mcp_probe *probe, struct error *err)
{
    struct run *run = &probe->run;
    const struct trial *trial = &trials[probe->trial];
    const struct layer_source layer = {
        .name = "flag", .path = "the probe's policy", .base = "", .bytes = view_of(trial->policy)};
    if (run->policy)
        policy_free(run->policy);
    run->policy = policy_new();
    probe->connections = decoy_connections(probe->server);
    probe->glances = 0;
    if (!policy_add_layer(run->policy, &layer, err) || (trial->approved && !approve(run, err)))
        return false;
    mcp_roster_open(run);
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
    const struct mcp_member *member = mcp_roster_member(&probe->run, 0);
    probe->reached[probe->trial] = decoy_connections(probe->server) > probe->connections;
    if (probe->reached[probe->trial] || !member->link || member->status.state != MCP_STARTING ||
        ++probe->glances == MAX_GLANCES) {
        end_trial(probe);
        if (++probe->trial == COUNT_OF(trials) || !begin_trial(probe, &probe->failure)) {
            finish(probe);
            return;
        }
    }
    probe->next_step = loop_timer(probe->run.loop, GLANCE_MS, on_glance, probe);
}

static bool open_log(struct run *run, const char *folder, const char *id, struct error *err)
{
    if (!audit_open(&run->audit, folder, id, err))
        return false;
    events_set_log(run->events, run->audit);
    return true;
}

static bool set_up(struct mcp_probe *probe, struct error *err)
{
    struct run *run = &probe->run;
    if (!decoy_open(&probe->server, run->loop,
                    "HTTP/1.1 403 Forbidden\r\nContent-Length: 0\r\nConnection: close\r\n\r\n", err))
        return false;
    AUTO_FREE char *host = string_format("127.0.0.1:%u", (unsigned)decoy_port(probe->server));
    AUTO_FREE char *id = folders_new_id();
    grants_add(&run->grants, GRANT_HOST, view_of(host));
    run->folders.state = string_format("%s/mcp-probe-%s", probe->owner->scratch, id);
    struct mcp_servers servers = {0};
    *ARRAY_PUSH(servers.items, servers.count) = (struct mcp_server){
        .name = string_copy("probe"), .url = string_format("http://%s/", host), .timeout_s = MCP_DEFAULT_TIMEOUT_S};
    mcp_roster_declare(run, &servers);
    return open_log(run, probe->owner->scratch, id, err) && begin_trial(probe, err);
}

void mcp_probe_start(struct run *run, probes_done *done, void *context)
{
    struct mcp_probe *probe = memory_new(1, sizeof *probe);
    /* Headless, so that what would ask is refused. */
    *probe = (struct mcp_probe){.owner = run, .done = done, .context = context, .options.command = COMMAND_RUN};
    probe->run = (struct run){.parts = run->parts,
                              .options = &probe->options,
                              .loop = run->loop,
                              .helpers = (char *)run_helpers(run),
                              .layout = run->layout};
    startup_begin(&probe->run);
    run->probing.mcp = probe;
    struct error err;
    if (!set_up(probe, &err))
        probe->failure = err;
    probe->next_step = loop_timer(run->loop, GLANCE_MS, on_glance, probe);
}

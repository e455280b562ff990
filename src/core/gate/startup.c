#include "core/gate/startup.h"

#include "core/audit/identity.h"
#include "core/gate/commands/job_rights.h"
#include "core/gate/commands/tier.h"
#include "core/gate/events.h"
#include "core/gate/files/recovery.h"
#include "core/gate/mcp/overview.h"
#include "core/gate/mcp/review.h"
#include "core/gate/network/hosts.h"
#include "core/gate/person/typing.h"
#include "core/gate/posture/boundaries.h"
#include "core/gate/posture/gaps.h"
#include "core/gate/posture/openings.h"
#include "core/gate/settings.h"
#include "core/gate/sinks/sinks.h"
#include "core/gate/terms.h"
#include "core/gate/turns.h"
#include "core/gate/watch/watchers.h"
#include "core/os/file.h"
#include "core/store/layers.h"
#include "core/store/policy_archive.h"
#include "core/store/providers.h"
#include "core/store/theme_files.h"

#include <fcntl.h>
#include <stdlib.h>

static bool open_workspace(struct gate *gate, struct error *err)
{
    const struct workspace_ops *files = gate->parts->workspace;
    const char *folder = gate->options->folder ? gate->options->folder : ".";
    if (!files->open(&gate->workspace, folder, gate->folders.helpers, err))
        return false;
    gate->layout = files->layout(gate->workspace);
    return true;
}

/* A repair can bring back .git, and with it another layout. */
static bool repair_workspace(struct gate *gate, struct error *err)
{
    if (!recovery_repair(gate))
        return true;
    gate->parts->workspace->close(gate->workspace);
    return open_workspace(gate, err);
}

static bool load_policy(struct gate *gate, struct error *err)
{
    struct policy *policy = policy_new();
    if (!layers_load(policy, &gate->folders, gate->layout, &gate->options->policies, err)) {
        policy_free(policy);
        return false;
    }
    gate->policy = policy;
    layers_path_rules(&gate->rules, policy, &gate->config, &gate->folders, gate->layout);
    tracked_attach(gate);
    mcp_servers_load(&gate->mcp_servers, &gate->config, gate->layout->roots[0].path);
    return true;
}

/* The full screen can start without an endpoint, and offers to choose one. */
static bool choose_endpoint(struct gate *gate, struct error *err)
{
    bool listing = gate->options->command == COMMAND_MODELS;
    if (!options_need_model(gate->options) && !listing)
        return true;
    if (endpoint_locate(&gate->endpoint, gate->options, &gate->config, err)) {
        /* Listing uses no model, so one that policy forbids is no obstacle. */
        if (listing)
            string_replace(&gate->endpoint.model, NULL);
        return listing || settings_check_workspace(gate, err);
    }
    endpoint_free(&gate->endpoint);
    gate->endpoint = (struct endpoint){0};
    if (err->kind != ERROR_NOT_FOUND)
        return false;
    err->kind = ERROR_USAGE;
    return !gate_is_headless(gate);
}

static bool open_logs(struct gate *gate, struct error *err)
{
    gate->run_id = folders_new_id();
    if (!gate->session_id)
        gate->session_id = string_copy(gate->run_id);
    if (!identity_open(&gate->signer, gate->folders.state, err) ||
        !audit_open(&gate->audit, gate->folders.audit, gate->run_id, err))
        return false;
    audit_sign_with(gate->audit, gate->signer, gate->folders.state);
    return audit_save_salt(gate->audit, gate->folders.salts, err) &&
           policy_archive_keep(&gate->folders, gate->policy, err) &&
           journal_open(&gate->journal, gate->folders.journal, gate->run_id, err) &&
           folders_claim_scratch(&gate->scratch, &gate->scratch_lock, &gate->folders, gate->run_id, err);
}

static bool shelter_helpers(struct gate *gate, struct error *err)
{
    if (!gate->parts->shelter_helpers)
        return true;
    if (!gate->parts->shelter_helpers(&gate->helpers, &gate->sandbox_setup, err))
        return false;
    gate->sandbox_setup.helpers = gate->helpers;
    gate->parts->workspace->use_helpers(gate->workspace, gate->helpers);
    return true;
}

static bool open_backends(struct gate *gate, struct error *err)
{
    strings_add(&gate->own_folders, gate->folders.config);
    strings_add(&gate->own_folders, gate->folders.state);
    gate->caches = string_format("%s/%.32s", gate->folders.caches, digest_of(view_of(gate->layout->roots[0].path)).hex);
    gate->sandbox_setup = (struct sandbox_setup){
        .loop = gate->loop,
        .layout = gate->layout,
        .rules = &gate->rules,
        .helpers = gate->folders.helpers,
        .scratch = gate->scratch,
        .caches = gate->caches,
        .own_folders = &gate->own_folders,
        .readable = &gate->config.readable,
        .variables = &gate->config.variables,
        .direct = gate->config.direct_sandbox,
    };
    if (!shelter_helpers(gate, err))
        return false;
    tier_choose(gate);
    gate->sandbox = gate->parts->sandbox->open(&gate->sandbox_setup);
    gate->http = gate->parts->http->open(gate->loop);
    return true;
}

static void greet(struct gate *gate)
{
    AUTO_JSON cJSON *hello = message_new("hello");
    json_set_bool(hello, "setup", !gate->endpoint.model && !gate_is_headless(gate));
    json_set(hello, "offers", provider_offers());
    cJSON *modes = json_set(hello, "modes", json_new_array());
    struct ruling why;
    for (int mode = 0; mode_names[mode]; mode++)
        if (policy_permits_mode(gate->policy, (enum mode)mode, &why))
            json_set_string(modes, NULL, mode_names[mode]);
    if (!gate_is_headless(gate)) {
        json_set(hello, "gaps", gaps_for_screen());
        theme_files_offer(hello, &gate->folders, &gate->config, gate->options->theme);
    }
    if (!gate_is_headless(gate))
        typing_describe(gate, hello);
    peer_send(&gate->ui, hello, VIEW(""));
}

static bool record_start(struct gate *gate, struct error *err)
{
    cJSON *event = event_new(EVENT_RUN_START);
    json_set_string(event, "version", HOLDFAST_VERSION);
    json_set_string(event, "run_id", gate->run_id);
    json_set_string(event, "session_id", gate->session_id);
    json_set_string(event, "command",
                    gate->options->command == COMMAND_INTERACTIVE ? "interactive" : gate->options->name);
    json_set_view(event, "workspace", view_of(gate->layout->roots[0].path));
    events_describe_settings(gate, event);
    json_set_string(event, "network", network_names[policy_network(gate->policy)]);
    json_set_string(event, "policy_hash", policy_hash(gate->policy).hex);
    json_set(event, "layers", policy_describe_layers(gate->policy));
    json_set(event, "opened", openings_describe(gate));
    if (gate->options->command == COMMAND_DEMO)
        json_set_bool(event, "demo", true);
    return events_record(gate, event, err);
}

bool startup_load(struct gate *gate, struct error *err)
{
    return folders_find(&gate->folders, err) &&
           config_load(&gate->config, gate->folders.config, gate->folders.home, err) && hosts_load_grants(gate, err) &&
           open_workspace(gate, err) && folders_prepare(&gate->folders, err) && repair_workspace(gate, err) &&
           load_policy(gate, err);
}

bool startup_open(struct gate *gate, struct error *err)
{
    if (!startup_load(gate, err) || !choose_endpoint(gate, err) ||
        !secrets_gather(&gate->secrets, &gate->config, err) || !resume_choose(gate, err) || !open_logs(gate, err))
        return false;
    job_rights_load_grants(gate);
    gate->mode = settings_first_mode(gate);
    if (policy_audits_in_full(gate->policy))
        audit_keep_in_full(gate->audit);
    if (!sinks_open(gate, err) || !watchers_open(gate, err))
        return false;
    if (terms_are_met(gate))
        greet(gate);
    if (!record_start(gate, err) || !settings_check_mode(gate, gate->mode, err) || !terms_check_start(gate, err))
        return false;
    recovery_announce(gate);
    if (options_need_model(gate->options))
        mcp_overview_warn(gate);
    undo_catch_up(gate);
    if (!open_backends(gate, err))
        return false;
    if (!gate_is_headless(gate))
        editor_locate(gate);
    if (gate->endpoint.model)
        turns_configure(gate);
    return resume_start(gate, err);
}

bool startup_open_for_probes(struct gate *gate, struct error *err)
{
    AUTO_FREE char *id = folders_new_id();
    if (!startup_load(gate, err) ||
        !folders_claim_scratch(&gate->scratch, &gate->scratch_lock, &gate->folders, id, err))
        return false;
    return open_backends(gate, err);
}

void startup_close(struct gate *gate)
{
    watchers_close(gate);
    boundaries_close(gate);
    if (gate->sandbox)
        gate->parts->sandbox->close(gate->sandbox);
    if (gate->http)
        gate->parts->http->close(gate->http);
    /* If this fails, the next run removes it. */
    if (gate->scratch && tree_remove(AT_FDCWD, gate->scratch, NULL))
        fd_close(&gate->scratch_lock);
    if (gate->workspace)
        gate->parts->workspace->close(gate->workspace);
    if (gate->journal)
        journal_close(gate->journal);
    if (gate->audit)
        audit_close(gate->audit);
    signer_free_variable(&gate->signer);
    path_rules_free(&gate->rules);
    tracked_free(&gate->tracked);
    undo_free(&gate->undo);
    resume_free(&gate->resume);
    secrets_free(&gate->secrets);
    if (gate->policy)
        policy_free(gate->policy);
    endpoint_free(&gate->endpoint);
    models_free(&gate->models);
    mcp_review_free(gate);
    strings_free(&gate->mcp_told);
    mcp_servers_free(&gate->mcp_servers);
    config_free(&gate->config);
    folders_free(&gate->folders);
    grants_free(&gate->grants);
    made_free(&gate->made);
    map_free(&gate->published, NULL);
    instructions_forget(&gate->instructions);
    json_free_variable(&gate->question);
    strings_free(&gate->own_folders);
    strings_free(&gate->turn.queue);
    free(gate->call.tool);
    free(gate->tally.output);
    free(gate->scratch);
    free(gate->caches);
    free(gate->helpers);
    free(gate->run_id);
    free(gate->session_id);
}

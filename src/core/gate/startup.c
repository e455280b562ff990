#include "core/gate/startup.h"

#include "core/decide/audit/identity.h"
#include "core/gate/changes/landing.h"
#include "core/gate/changes/reports.h"
#include "core/gate/changes/undo_steps.h"
#include "core/gate/client.h"
#include "core/gate/commands/jobs.h"
#include "core/gate/commands/launcher.h"
#include "core/gate/draft.h"
#include "core/gate/mcp/declared.h"
#include "core/gate/mcp/roster.h"
#include "core/gate/network/net_workers.h"
#include "core/gate/network/route.h"
#include "core/gate/person/conversation.h"
#include "core/gate/person/resume.h"
#include "core/gate/person/watchers.h"
#include "core/gate/posture/boundaries.h"
#include "core/gate/posture/openings.h"
#include "core/gate/settings.h"
#include "core/gate/sinks/sinks.h"
#include "core/gate/state.h"
#include "core/gate/terms.h"
#include "core/gate/turns.h"
#include "core/os/file.h"
#include "core/store/layers.h"
#include "core/store/policy_archive.h"

#include <fcntl.h>
#include <stdlib.h>

static void startup_gather_facts(const struct run *run, struct facts *facts)
{
    *facts = (struct facts){.policy = run->policy,
                            .rules = &run->rules,
                            .layout = run->layout,
                            .grants = &run->grants,
                            .mode = run->mode,
                            .tier = tier_of(run, NULL),
                            .pins_granted = run->options->yes};
    struct ruling why;
    if (run->endpoint.model)
        facts->endpoint = endpoint_site(&run->endpoint);
    if (!sinks_permit_actions(run, &why))
        facts->unrecorded = why;
}

static struct approvers startup_find_approvers(const struct run *run)
{
    bool watched = watchers_may_answer(run);
    return (struct approvers){.present = watched || !run_is_headless(run),
                              .for_pins = run->options->attended,
                              .could_attach = run->options->command == COMMAND_RUN,
                              .watch = watched ? run->run_id : NULL};
}

static void startup_describe_head(void *run, cJSON *event, struct view body)
{
    (void)body;
    if (run_parts(run)->draft)
        draft_describe_head(run_parts(run)->draft, event);
}

static void startup_journal_event(void *context, cJSON *event, struct view body)
{
    struct run *run = context;
    struct error err;
    if (!run->journal || journal_append(run->journal, event, body, &err) || run->journal_failing)
        return;
    run->journal_failing = true;
    events_warn_of_log(run->events, &err, "This part of the conversation is not being saved.");
}

void startup_begin(struct run *run)
{
    run->self = run;
    run->scratch_lock = -1;
    run->events = events_new();
    run->actions = actions_new(&(struct actions_setup){.run = run,
                                                       .loop = run->loop,
                                                       .events = run->events,
                                                       .grants = &run->grants,
                                                       .gather_facts = startup_gather_facts,
                                                       .find_approvers = startup_find_approvers});
    events_subscribe(run->events, ROUTE_AUDITED, sinks_wake, run);
    events_subscribe(run->events, ROUTE_JOURNAL, startup_describe_head, run);
    events_subscribe(run->events, ROUTE_JOURNAL, startup_journal_event, run);
    events_subscribe(run->events, ROUTE_JOURNAL, clients_note_journalled, run);
    events_subscribe(run->events, ROUTE_CLIENTS, clients_show_event, run);
}

void startup_end(struct run *run)
{
    net_workers_close(run);
    budget_free(run->budget);
    actions_free(run->actions);
    events_free(run->events);
}

static bool open_workspace(struct run *run, struct error *err)
{
    const struct workspace_ops *files = run->parts->workspace;
    const char *folder = run->options->folder ? run->options->folder : ".";
    if (!files->open(&run->workspace, folder, run->folders.helpers, err))
        return false;
    run->layout = draft_layout(run->owners.draft);
    return true;
}

static bool load_policy(struct run *run, struct error *err)
{
    struct policy *policy = policy_new();
    if (run->options->probe_port ? !layers_load_for_probe(policy, &run->folders, run->options->probe_port, err)
                                 : !layers_load(policy, &run->folders, run->layout, &run->options->policies, err)) {
        policy_free(policy);
        return false;
    }
    run->policy = policy;
    run->budget = budget_new(policy, run->events, run_is_headless(run));
    if (!draft_configure(run->owners.draft, policy, &run->config, run->events, err))
        return false;
    tracked_attach(run);
    return true;
}

/* The full screen can start without an endpoint, and offers to choose one. */
static bool choose_endpoint(struct run *run, struct error *err)
{
    bool listing = run->options->command == COMMAND_MODELS;
    if (!options_need_model(run->options) && !listing)
        return true;
    if (endpoint_locate(&run->endpoint, run->options, &run->config, err)) {
        /* Listing uses no model, so one that policy forbids is no obstacle. */
        if (listing)
            string_replace(&run->endpoint.model, NULL);
        return listing || settings_check_workspace(run, err);
    }
    endpoint_free(&run->endpoint);
    run->endpoint = (struct endpoint){0};
    if (err->kind != ERROR_NOT_FOUND)
        return false;
    err->kind = ERROR_USAGE;
    return !run_is_headless(run);
}

static bool open_logs(struct run *run, struct error *err)
{
    run->run_id = folders_new_id();
    conversations_begin(run);
    /* A probe's log is thrown away, and making a key and seals for it would slow every start of the screen. */
    bool signs = !run->options->probe_port;
    if ((signs && !identity_open(&run->signer, run->folders.state, err)) ||
        !audit_open(&run->audit, run->folders.audit, run->run_id, err))
        return false;
    events_set_log(run->events, run->audit);
    if (signs)
        audit_sign_with(run->audit, run->signer, run->folders.state);
    return audit_save_salt(run->audit, run->folders.salts, err) &&
           policy_archive_keep(&run->folders, run->policy, err) &&
           journal_open(&run->journal, run->folders.journal, run->run_id, err) &&
           folders_claim_scratch(&run->scratch, &run->scratch_lock, &run->folders, run->run_id, err);
}

static bool open_backends(struct run *run, struct error *err)
{
    if (!launcher_open(run, &run->helpers, err))
        return false;
    draft_use_helpers(run->owners.draft, run->helpers);
    run->parts->workspace->use_helpers(run->workspace, run->helpers);
    return true;
}

static void greet(struct run *run)
{
    AUTO_JSON cJSON *hello = message_new("hello");
    json_set_bool(hello, "setup", !run->endpoint.model && !run_is_headless(run));
    cJSON *modes = json_set(hello, "modes", json_new_array());
    struct ruling why;
    for (int mode = 0; mode_names[mode]; mode++)
        if (policy_permits_mode(run->policy, (enum mode)mode, &why))
            json_set_string(modes, NULL, mode_names[mode]);
    peer_send(run_client(run), hello, view_of(run->layout->roots[0].path));
}

static bool record_start(struct run *run, struct error *err)
{
    cJSON *event = event_new(EVENT_RUN_START);
    json_set_string(event, "version", HOLDFAST_VERSION);
    json_set_string(event, "run_id", run->run_id);
    json_set_string(event, "session_id", conversations_first_id(run));
    json_set_string(event, "command",
                    run->options->command == COMMAND_INTERACTIVE ? "interactive" : run->options->name);
    json_set_view(event, "workspace", view_of(run->layout->roots[0].path));
    run_describe_settings(run, event);
    json_set_string(event, "network", network_names[policy_network(run->policy)]);
    json_set_string(event, "policy_hash", policy_hash(run->policy).hex);
    json_set(event, "layers", policy_describe_layers(run->policy));
    json_set(event, "opened", openings_describe(run));
    if (run->options->command == COMMAND_DEMO)
        json_set_bool(event, "demo", true);
    return events_record(run_events(run), event, err);
}

bool startup_load(struct run *run, struct error *err)
{
    if (!folders_find(&run->folders, err))
        return false;
    if (run_is_headless(run) && options_need_model(run->options))
        net_workers_prepare(run);
    return config_load(&run->config, run->folders.config, run->folders.home, err) && route_load_grants(run, err) &&
           draft_open(&run->owners.draft, run->loop, &run->folders, run->options->folder, err) &&
           folders_prepare(&run->folders, err) && draft_repair(run->owners.draft, run->options->folder, err) &&
           open_workspace(run, err) && mcp_declared_load(run, err) && load_policy(run, err);
}

bool startup_open(struct run *run, struct error *err)
{
    if (!startup_load(run, err) || !choose_endpoint(run, err) || !secrets_gather(&run->secrets, &run->config, err) ||
        !resume_choose(run, err) || !open_logs(run, err))
        return false;
    jobs_load_grants(run);
    run->mode = settings_first_mode(run);
    if (policy_audits_in_full(run->policy))
        audit_keep_in_full(run->audit);
    if (!sinks_open(run, err) || !watchers_open(run, err))
        return false;
    if (terms_are_met(run))
        greet(run);
    if (!record_start(run, err) || !settings_check_mode(run, run->mode, err) || !terms_check_start(run, err))
        return false;
    if (draft_is_unsettled(run->owners.draft))
        landing_recover(run);
    if (options_need_model(run->options))
        mcp_roster_warn(run);
    if (!open_backends(run, err))
        return false;
    if (run->endpoint.model)
        turns_configure(run);
    resume_start(run);
    return true;
}

bool startup_open_for_probes(struct run *run, struct error *err)
{
    AUTO_FREE char *id = folders_new_id();
    if (!startup_load(run, err) || !folders_claim_scratch(&run->scratch, &run->scratch_lock, &run->folders, id, err))
        return false;
    return open_backends(run, err);
}

void startup_close(struct run *run)
{
    watchers_close(run);
    clients_close(run);
    boundaries_close(run);
    launcher_close(run);
    if (run->owners.draft) {
        undo_steps_free(run);
        reports_forget_content(run);
    }
    draft_close(&run->owners.draft);
    /* If this fails, the next run removes it. */
    if (run->scratch && tree_remove(AT_FDCWD, run->scratch, NULL))
        fd_close(&run->scratch_lock);
    if (run->workspace)
        run->parts->workspace->close(run->workspace);
    if (run->journal)
        journal_close(run->journal);
    if (run->audit)
        audit_close(run->audit);
    signer_free_variable(&run->signer);
    path_rules_free(&run->rules);
    tracked_free(&run->tracked);
    secrets_free(&run->secrets);
    if (run->policy)
        policy_free(run->policy);
    endpoint_free(&run->endpoint);
    mcp_roster_free(run);
    config_free(&run->config);
    folders_free(&run->folders);
    grants_free(&run->grants);
    free(run->output);
    free(run->scratch);
    free(run->helpers);
    free(run->run_id);
    startup_end(run);
}

#include "core/gate/startup.h"

#include "core/decide/policy/compiled.h"
#include "core/gate/changes/landing.h"
#include "core/gate/changes/review.h"
#include "core/gate/client.h"
#include "core/gate/commands/launcher.h"
#include "core/gate/draft.h"
#include "core/gate/mcp/roster.h"
#include "core/gate/network/net_workers.h"
#include "core/gate/person/conversation.h"
#include "core/gate/person/watchers.h"
#include "core/gate/posture/boundaries.h"
#include "core/gate/run_state.h"
#include "core/gate/settings.h"
#include "core/gate/sinks/sinks.h"
#include "core/gate/store.h"
#include "core/gate/terms.h"
#include "core/gate/turns.h"
#include "core/gate/variables.h"
#include "core/os/descriptor.h"
#include "core/os/ids.h"
#include "core/proto/fields.h"

#include <stdlib.h>

static void startup_gather_facts(const struct run *run, struct facts *facts)
{
    *facts = (struct facts){.policy = run->policy,
                            .rules = draft_rules(run->parts.draft),
                            .layout = draft_layout(run->parts.draft),
                            .grants = &run->grants,
                            .mode = run->mode == MODE_AUTO && options_are_about_drafts(run->options) ? MODE_DRAFT
                                                                                                     : run->mode,
                            .tier = tier_of(run),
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
    return (struct approvers){.present = watched || !run_is_headless(run) || options_are_about_drafts(run->options),
                              .for_pins = run->options->attended,
                              .could_attach = run->options->command == COMMAND_RUN,
                              .could_draft = drafts_are_used(run) && terms_permit_mode(run, MODE_DRAFT, NULL),
                              .watch = watched ? run->id : NULL};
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

struct run *startup_new(const struct options *options, const struct strings *arguments, struct loop *loop)
{
    struct run *run = memory_new(1, sizeof *run);
    *run = (struct run){.self = run, .options = options, .loop = loop, .scratch_lock = -1, .events = events_new()};
    run->arguments = arguments;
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
    return run;
}

static bool startup_load_config(struct run *run, struct error *err)
{
    struct message *reply = &run->config_reply;
    if (!store_await(run, reply, message_new("config"), VIEW(""), err))
        return false;
    const cJSON *json = json_get(reply->json, "config");
    run->config = (struct run_config){json, json_get(reply->json, "readable"), json_text(reply->json, "path"),
                                      json_is(json, "sandbox", "direct"), json_is(json, "sandbox", "reduced")};
    struct view fields = buf_view(&reply->body);
    run_folders_take(&run->folders, &fields);
    for (struct view host; field_next(&fields, &host);)
        grants_add(&run->grants, GRANT_HOST, host);
    return true;
}

static bool startup_open_workspace(struct run *run, struct error *err)
{
    if (!draft_open(run->parts.draft, run->options->folder, err))
        return false;
    run->root = draft_layout(run->parts.draft)->roots[0].path;
    return true;
}

static bool startup_load_policy(struct run *run, struct error *err)
{
    AUTO_BUF struct buf place = {0};
    field_add(&place, view_of(run->root));
    field_add(&place, view_of(draft_layout(run->parts.draft)->start));
    if (!store_await(run, &run->policy_reply, message_new("policy"), buf_view(&place), err))
        return false;
    run->parts.policy_facts = run->policy_reply.json;
    mcp_roster_declare(run, json_get(run->policy_reply.json, "mcp"));
    run->parts.openings = json_copy(json_get(run->policy_reply.json, "openings"));
    struct view compiled = {0};
    struct view hide = {0};
    run->policy_files = buf_view(&run->policy_reply.body);
    run->policy = policy_new();
    run->budget = budget_new(run->policy, run->events, run_is_headless(run));
    if (!field_next(&run->policy_files, &compiled) || !field_next(&run->policy_files, &hide))
        return error_set(err, ERROR_FAILED, "the settings process gave no policy");
    const struct draft_setup setup = {run->policy, compiled, hide, json_get(run->policy_reply.json, "for_workspace"),
                                      run->events};
    return policy_read_compiled(run->policy, compiled, err) && draft_configure(run->parts.draft, &setup, err);
}

/* The full screen can start without an endpoint, and offers to choose one. */
static bool startup_choose_endpoint(struct run *run, struct error *err)
{
    bool listing = run->options->command == COMMAND_MODELS;
    AUTO_MESSAGE struct message reply = {0};
    if (!options_need_model(run->options) && !listing)
        return true;
    if (store_await(run, &reply, message_new("endpoint"), VIEW(""), err)) {
        /* Listing uses no model, so one that policy forbids is no obstacle. */
        if (listing)
            cJSON_DeleteItemFromObjectCaseSensitive(reply.json, "model");
        return endpoint_decode(&run->endpoint, reply.json, err) && (listing || settings_check_workspace(run, err));
    }
    if (err->kind != ERROR_NOT_FOUND)
        return false;
    err->kind = ERROR_USAGE;
    return !run_is_headless(run);
}

static bool startup_gather_secrets(struct run *run, struct error *err)
{
    AUTO_MESSAGE struct message reply = {0};
    bool gathered = store_await(run, &reply, message_new("secrets"), VIEW(""), err);
    secrets_add_fields(&run->secrets, buf_view(&reply.body));
    return gathered;
}

static bool startup_keep_policy(struct run *run, struct error *err)
{
    AUTO_MESSAGE struct message reply = {0};
    return store_await(run, &reply, message_new("keep_policy"), run->policy_files, err);
}

static bool startup_open_identity(struct run *run, struct error *err)
{
    AUTO_MESSAGE struct message reply = {0};
    bool opened = store_await(run, &reply, message_new("identity"), VIEW(""), err) &&
                  signer_from_raw(&run->signer, buf_view(&reply.body), err);
    buf_wipe(&reply.body);
    return opened;
}

static bool startup_claim_scratch(struct run *run, struct error *err)
{
    AUTO_MESSAGE struct message reply = {0};
    cJSON *query = message_new("scratch");
    json_set_string(query, "run", run->id);
    json_set_string(query, "layers", json_string(json_get(run->policy_reply.json, "for_workspace"), "layers"));
    if (!store_await(run, &reply, query, VIEW(""), err))
        return false;
    run->scratch = view_copy(buf_view(&reply.body));
    run->scratch_lock = peer_take_descriptor(worker_peer(store_hold(run)));
    return true;
}

static bool startup_open_logs(struct run *run, struct error *err)
{
    if (run->options->refusal)
        return error_set(err, (enum error_kind)run->options->refusal_kind, "%s", run->options->refusal);
    run->id = ids_new();
    conversations_begin(run);
    /* A probe's log is thrown away, and making a key and seals for it would slow every start of the screen. */
    bool signs = !run->options->probe_port;
    if ((signs && !startup_open_identity(run, err)) || !audit_open(&run->audit, run->folders.audit, run->id, err))
        return false;
    events_set_log(run->events, run->audit);
    if (signs)
        audit_sign_with(run->audit, run->signer, run->folders.state);
    return audit_save_salt(run->audit, run->folders.salts, err) && startup_keep_policy(run, err) &&
           journal_open(&run->journal, run->folders.journal, run->id, err) && startup_claim_scratch(run, err);
}

static bool startup_open_backends(struct run *run, struct error *err)
{
    if (!launcher_open(run, &run->helpers, err))
        return false;
    draft_use_helpers(run->parts.draft, run->helpers);
    return true;
}

static void startup_greet(struct run *run)
{
    AUTO_JSON cJSON *hello = message_new("hello");
    json_set_bool(hello, "setup", !run->endpoint.model && !run_is_headless(run));
    cJSON *modes = json_set(hello, "modes", json_new_array());
    struct ruling why;
    for (int mode = 0; mode_names[mode]; mode++)
        if (policy_permits_mode(run->policy, (enum mode)mode, &why))
            json_set_string(modes, NULL, mode_names[mode]);
    peer_send(run_client(run), hello, view_of(run->root));
}

static bool startup_record_start(struct run *run, struct error *err)
{
    cJSON *event = event_new(EVENT_RUN_START);
    json_set_string(event, "version", HOLDFAST_VERSION);
    json_set_string(event, "run_id", run->id);
    json_set_string(event, "session_id", conversations_first_id(run));
    json_set_string(event, "command",
                    run->options->command == COMMAND_INTERACTIVE ? "interactive" : run->options->name);
    json_set_view(event, "workspace", view_of(run->root));
    run_describe_settings(run, event);
    json_set_string(event, "network", network_names[policy_network(run->policy)]);
    json_set_string(event, "policy_hash", policy_hash(run->policy).hex);
    json_set(event, "layers", json_copy(json_get(run->parts.policy_facts, "layers")));
    json_set(event, "opened", json_copy(json_get(run->parts.openings, "opened")));
    if (run->options->command == COMMAND_DEMO)
        json_set_bool(event, "demo", true);
    return events_record(run_events(run), event, err);
}

bool startup_load(struct run *run, struct error *err)
{
    if (!run_folders_find_helpers(&run->folders, err))
        return false;
    /* These load side by side, the slowest first. */
    if (run_is_headless(run) && options_need_model(run->options))
        net_workers_prepare(run);
    run->parts.draft = draft_new(run->loop, &run->folders);
    store_hold(run);
    return startup_load_config(run, err) && startup_open_workspace(run, err) && startup_load_policy(run, err);
}

bool startup_open(struct run *run, struct error *err)
{
    if (!startup_load(run, err) || !startup_choose_endpoint(run, err) || !startup_gather_secrets(run, err) ||
        !startup_open_logs(run, err))
        return false;
    run->mode = settings_first_mode(run);
    if (policy_audits_in_full(run->policy))
        audit_keep_in_full(run->audit);
    if (!variables_make_safe(run, net_workers_close, err) ||
        (json_true(run->policy_reply.json, "sinks") && !sinks_open(run, run->policy_files, err)) ||
        !watchers_open(run, err))
        return false;
    if (terms_are_met(run))
        startup_greet(run);
    if (!startup_record_start(run, err) || !settings_check_mode(run, run->mode, err) || !terms_check_start(run, err))
        return false;
    if (json_string(run->policy_reply.json, "warning"))
        events_notice(run->events, "warning", "%s", json_text(run->policy_reply.json, "warning"));
    if (draft_is_unsettled(run->parts.draft))
        landing_start(run, &(struct landing){.kind = LANDING_PAST}, message_new("recover"), VIEW(""));
    if (options_need_model(run->options))
        mcp_roster_warn(run);
    if (!startup_open_backends(run, err))
        return false;
    review_enter(run);
    if (run->endpoint.model)
        turns_configure(run);
    conversations_start(run);
    return true;
}

bool startup_open_for_probes(struct run *run, struct error *err)
{
    run->id = ids_new();
    /* An Evidence Pack holds the report's policy too. */
    return startup_load(run, err) && startup_claim_scratch(run, err) &&
           variables_make_safe(run, net_workers_close, err) && startup_open_backends(run, err) &&
           (run->options->command != COMMAND_EVIDENCE_EXPORT || startup_keep_policy(run, err));
}

/* If this fails, the next run removes it. */
static void startup_remove_scratch(struct run *run)
{
    if (!run->scratch)
        return;
    AUTO_MESSAGE struct message reply = {0};
    struct error err;
    cJSON *query = message_new("remove_scratch");
    json_copy_members(query, run->config.json, (const char *const[]){"undo", NULL});
    json_set_string(query, "run", run->id);
    (void)!draft_await(run->parts.draft, &reply, query, VIEW(""), &err);
    fd_close(&run->scratch_lock);
}

void startup_close(struct run *run)
{
    store_close(run);
    watchers_close(run);
    clients_close(run);
    boundaries_close(run);
    launcher_close(run);
    startup_remove_scratch(run);
    draft_close(&run->parts.draft);
    if (run->journal)
        journal_close(run->journal);
    if (run->audit)
        audit_close(run->audit);
    signer_free_variable(&run->signer);
    secrets_free(&run->secrets);
    if (run->policy)
        policy_free(run->policy);
    endpoint_free(&run->endpoint);
    mcp_roster_free(run);
    json_free_variable(&run->parts.openings);
    message_free(&run->config_reply);
    run_folders_free(&run->folders);
    grants_free(&run->grants);
    free(run->outcome.output);
    free(run->scratch);
    free(run->helpers);
    free(run->id);
    message_free(&run->policy_reply);
    net_workers_close(run);
    budget_free(run->budget);
    actions_free(run->actions);
    events_free(run->events);
    free(run);
}

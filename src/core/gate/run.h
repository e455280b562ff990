/* The state that lasts for a whole run: the settings, the policy, the logs and how the run ends. One agent's state is
 * in agent.h. What a getter returns is lent. */
#pragma once

#include "core/decide/action_events.h"
#include "core/decide/budget.h"
#include "core/gate/run_folders.h"
#include "core/gate/secrets.h"
#include "core/os/peer.h"
#include "core/proto/endpoint.h"
#include "core/proto/options.h"

struct run;

/* State that other modules keep for the run. Each type is private to its module, which sets its member and frees it. */
struct run_parts {
    struct agent *agents; /* the first; agent_next leads to the others */

    struct draft *draft;
    struct store *store;
    const cJSON *policy_facts; /* the store's: the policy's `layers`, and its `denied_hosts` */

    struct launcher *launcher;
    struct job *jobs;       /* those that have not ended, the newest first */
    struct job *ended_jobs; /* the latest of the others, the newest first */
    int64_t last_job;

    struct net_workers *net;

    struct mcp_roster *mcp;
    cJSON *openings; /* as core/store/openings.h describes */

    struct sinks_state *sinks; /* NULL unless policy names one */

    struct boundaries *boundaries; /* NULL until the first probe */

    struct models *models;
    struct worker *records;
    struct agent *switching; /* the agent that is switching to another conversation, or NULL */
    struct worker *editor;   /* NULL unless the person's editor is open */
    int64_t editor_until_ms; /* until then, the terminal's signals may be meant for the editor that just ended */
    struct client *clients;
    struct watchers *watchers; /* NULL unless the run listens */
};

/* The person's config.json, as holdfast-store read and checked it. */
struct run_config {
    const cJSON *json;
    const cJSON *readable; /* `readablePaths`, made absolute */
    const char *path;
    bool direct_sandbox;
    bool reduced_sandbox;
};

/* How the run ends. */
struct run_outcome {
    const char *stop_reason; /* NULL until it is ending */
    int status;
    struct error failure; /* its message is empty unless the run failed */
    char *output;         /* the text that a headless run's `result` carries */
    bool wants_demo;      /* the person chose the demo on the first-run screen */
};

struct run_parts *run_parts(const struct run *run);
struct loop *run_loop(const struct run *run);
const struct options *run_options(const struct run *run);
const struct strings *run_arguments(const struct run *run);
bool run_is_headless(const struct run *run);
const struct run_folders *run_folders(const struct run *run);
const struct run_config *run_config(const struct run *run);
const struct policy *run_policy(const struct run *run);
/* What the policy was made from, for a query of the store. */
struct view run_policy_files(const struct run *run);
struct grants *run_grants(const struct run *run);
struct secrets *run_secrets(const struct run *run);
enum mode run_mode(const struct run *run);
void run_set_mode(struct run *run, enum mode mode);
/* Its `model` is NULL until one is chosen. */
struct endpoint *run_endpoint(const struct run *run);
/* The absolute path of the work tree. */
const char *run_root(const struct run *run);
const char *run_id(const struct run *run);
/* The run's private folder, which is removed when it ends. */
const char *run_scratch(const struct run *run);
/* The folder to start every worker from. No command can write there. */
const char *run_helpers(const struct run *run);

struct events *run_events(const struct run *run);
struct actions *run_actions(const struct run *run);
struct budget *run_budget(const struct run *run);
/* The channel to the person's own client, or NULL once it has gone. client.c defines it. */
struct peer *run_client(const struct run *run);
/* False once an event could not be saved. */
bool run_journal_is_whole(const struct run *run);
/* Adds the mode and the endpoint to an event. */
void run_describe_settings(const struct run *run, cJSON *event);

struct run_outcome *run_outcome(struct run *run);
void run_set_output(struct run *run, const char *text);
/* Begins the end of the run; only the first call counts. `stop_reason` is a constant, and `failure` may be NULL. */
void run_end(struct run *run, const char *stop_reason, int status, const struct error *failure);
/* The same, with the stop reason and status that belong to the error's kind. */
void run_fail(struct run *run, const struct error *failure);
/* NULL until the run is ending. */
const char *run_stop_reason(const struct run *run);

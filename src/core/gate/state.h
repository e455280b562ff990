/* What the gate holds during a run. Only this folder sees it. */
#pragma once

#include "core/audit/audit.h"
#include "core/base/map.h"
#include "core/gate/budget.h"
#include "core/gate/context/instructions.h"
#include "core/gate/files/made.h"
#include "core/gate/files/tracked.h"
#include "core/gate/gate.h"
#include "core/gate/grants.h"
#include "core/gate/model/models.h"
#include "core/gate/peer.h"
#include "core/gate/person/editor.h"
#include "core/gate/resume/resume.h"
#include "core/gate/secrets.h"
#include "core/gate/undo/undo.h"
#include "core/policy/paths.h"
#include "core/store/endpoint.h"
#include "core/store/folders.h"
#include "core/store/journal.h"
#include "core/store/mcp_servers.h"

struct action;
struct job;
struct mcp_roster;
struct mcp_probe;
struct mcp_review;
struct probe_waiter;
struct provider_probe;
struct tool_rights;

/* The tool call that is under way. Its name is the model's label: it narrows what may be requested, and no more. */
struct call {
    int64_t number; /* 0 outside a call */
    char *tool;
    bool begun;                       /* `tool_begin` has had its reply */
    const struct tool_rights *rights; /* NULL if the call was refused, or the tool is unknown */
};

struct turn {
    int64_t number;
    bool running;
    const char *stopped;    /* the stop reason, once the gate has cut the turn short */
    int64_t model_requests; /* those that the endpoint accepted */
    struct strings queue;   /* prompts that wait for the next step, or else the next turn */
};

struct probing {
    enum { PROBES_UNTRIED, PROBES_RUNNING, PROBES_PASSED, PROBES_FAILED } state;
    struct error failure;
    struct probe_waiter *waiters;
    unsigned asked;   /* a bit for each prober of this round */
    unsigned pending; /* those that have yet to report */
    struct probe_result *results;
    size_t result_count;
    struct error *failures; /* for each prober, why it could not run; else an empty message */
    struct provider_probe *provider;
    struct mcp_probe *mcp;
    cJSON *findings; /* of the last round: a list, in the order of the table of boundaries */
};

struct jobs {
    struct job *list; /* newest first, with some that have ended */
    int64_t count;
    struct job *awaited; /* the one that the agent's request is about */
    struct watch *patience;
    bool gathering;
    struct lookout *lookouts;
    struct watch *inspection;
};

/* What `result` reports. */
struct tally {
    int64_t tool_calls;
    int64_t denied;
    int64_t input_tokens;
    int64_t output_tokens;
    double cost_usd; /* of the requests whose cost is known */
    bool priced;     /* there is such a request */
    bool unpriced;   /* there is another */
    char *output;
    bool wanting;      /* something was refused for want of an approver or a sandbox */
    struct error want; /* the first such refusal, with its remedy */
};

struct gate {
    const struct gate_parts *parts;
    struct gate_parts chosen_parts; /* what `parts` points to once the config has replaced one */
    const struct options *options;
    struct loop *loop;

    struct folders folders;
    struct config config;
    struct policy *policy;
    struct path_rules rules;
    struct tracked tracked;
    struct secrets secrets;
    struct grants grants;
    struct made made;
    struct mcp_servers mcp_servers; /* as declared when the run began */
    struct mcp_review *mcp_review;  /* the approval of one that is under way */
    struct strings mcp_told;        /* the warnings about what is withheld that have been given */
    struct mcp_roster *mcp;         /* NULL while none is declared */
    enum mode mode;
    struct endpoint endpoint; /* `model` is NULL until one is chosen */
    struct models models;

    char *run_id;
    char *session_id;
    struct signer *signer;
    struct audit *audit;
    struct sinks_state *sinks; /* NULL unless policy names one */
    struct journal *journal;
    bool told_direct;
    bool audit_failing;
    bool journal_failing;
    struct map published; /* the digests whose content the clients have */

    struct workspace *workspace;
    const struct layout *layout;
    struct sandbox *sandbox;
    struct sandbox_setup sandbox_setup;
    struct strings own_folders;
    char *scratch;
    int scratch_lock;
    char *caches;
    char *helpers; /* where no command can write */
    struct probing probing;
    struct http *http;

    struct peer agent;
    struct peer ui;
    struct watchers *watchers;       /* NULL unless it listens */
    bool agent_waiting;              /* it has a request under way */
    struct model_response *response; /* the model's, while some of it has yet to reach the agent */
    struct call call;
    struct turn turn;
    struct jobs jobs;
    struct undo undo;
    struct instructions instructions;
    cJSON *question; /* the event of the one that waits for the person, or NULL */
    struct resume resume;
    struct editor editor;
    struct walk *names_walk; /* under way, for completion */
    bool told_history_failing;
    struct action *actions; /* those under way, newest first */
    int64_t action_count;
    int64_t request_count;

    struct tally tally;
    struct budget budget;
    const char *stop_reason; /* set once the run is ending */
    bool failed;             /* `outcome.failure` says why */
    struct gate_outcome outcome;
};

static inline bool gate_is_headless(const struct gate *gate)
{
    return options_are_headless(gate->options);
}

/* Begins the end of the run; only the first call counts. `failure` may be NULL. */
void gate_end(struct gate *gate, const char *stop_reason, int status, const struct error *failure);
/* The same, with the stop reason and status that belong to the error's kind. */
void gate_fail(struct gate *gate, const struct error *failure);

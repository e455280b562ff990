#include "core/gate/posture/boundaries.h"

#include "core/gate/changes/review.h"
#include "core/gate/commands/launcher.h"
#include "core/gate/refusals.h"
#include "core/gate/worker.h"

#include <stdlib.h>

/* In the order of their events. The launcher speaks for those of the sandbox, and holdfast-probe for the others. */
static const struct boundary {
    const char *id;
    bool of_sandbox;
} boundary_table[] = {
    {"provider_http", false},    {"shell_network", true}, {"mcp", false},
    {"shell_files", true},       {"transactions", true},  {"process_isolation", false},
    {"worker_isolation", false}, {"audit", false},        {"command_rules", true},
};

struct boundaries {
    struct probe_waiter *waiters;
    bool whole;                  /* the latest round has every boundary */
    struct order *sandbox_probe; /* until the launcher has answered */
    struct worker *prober;       /* until it has answered */
    bool passed;                 /* commands may run; otherwise `failure` says why not */
    struct error failure;
    cJSON *round; /* the replies of the `launcher` and the `prober`, and then the list of `findings` */
};

/* Completes a finding with the policy's and the person's part, which only the gate knows, and emits its event. */
static void boundaries_announce(struct run *run, const struct boundary *boundary)
{
    static const char *const fields[] = {"id", "status", "mechanism", "probe"};
    const struct boundaries *state = run_parts(run)->boundaries;
    const cJSON *reply = json_get(state->round, boundary->of_sandbox ? "launcher" : "prober");
    const cJSON *given = json_get(reply, boundary->id);
    cJSON *finding = cJSON_IsObject(given) ? json_copy(given) : json_new_object();
    json_set_string(json_set(json_array(state->round, "findings"), NULL, finding), "id", boundary->id);
    AUTO_BUF struct buf words = {0};
    buf_format(&words, "%.4096s", given ? json_text(given, "probe") : json_text(reply, "message"));
    bool forbidden = string_starts(boundary->id, "shell_") && state->failure.kind == ERROR_DENIED;
    if (forbidden)
        buf_format(&words, "; %s", state->failure.message);
    /* A worker that has died has proved nothing. */
    if (forbidden || name_index(boundary_status_names, json_string(finding, "status")) < 0)
        json_set_string(finding, "status",
                        boundary_status_names[boundary->of_sandbox ? BOUNDARY_BLOCKED : BOUNDARY_OPEN]);
    buf_append_string(&words, json_text(json_get(run_parts(run)->openings, "words"), boundary->id));
    json_set_view(finding, "probe", buf_view(&words));
    /* A round can outlast the run, and nothing may follow the result. */
    if (run_stop_reason(run))
        return;
    cJSON *event = event_new(EVENT_BOUNDARY);
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        json_set_string(event, fields[i], json_text(finding, fields[i]));
    events_emit(run_events(run), event, VIEW(""));
}

static void boundaries_end_round(struct run *run, struct boundaries *state)
{
    if (state->sandbox_probe || state->prober)
        return;
    state->passed = json_true(json_get(state->round, "launcher"), "ok") && tier_check(run, &state->failure);
    json_set(state->round, "findings", json_new_array());
    for (size_t i = 0; i < COUNT_OF(boundary_table); i++)
        if (state->whole || boundary_table[i].of_sandbox)
            boundaries_announce(run, &boundary_table[i]);
    const struct boundaries ended = *state;
    while (state->waiters) {
        struct probe_waiter *waiter = state->waiters;
        state->waiters = waiter->next;
        /* A tier that policy forbids is the judge's to refuse. */
        if (!ended.passed && ended.failure.kind == ERROR_NO_SANDBOX)
            events_emit(run_events(run),
                        refusals_event(NULL, "execute", "built-in", "the sandbox did not pass its probes"), VIEW(""));
        waiter->proven(waiter->context, ended.passed ? NULL : &ended.failure);
    }
}

static void boundaries_on_sandbox(void *run, struct message *reply, const struct error *failure)
{
    struct boundaries *state = run_parts(run)->boundaries;
    json_set(state->round, "launcher", message_reply(json_copy(reply->json), failure));
    bool drafted = drafts_are_used(run);
    tier_note_probe(run, reply->json);
    /* `trust` probes without a run, and so with no draft to leave. */
    if (drafts_are_used(run) != drafted && run_client(run))
        review_enter(run);
    if (failure)
        error_format(&state->failure, ERROR_NO_SANDBOX, "%s", failure->message);
    state->sandbox_probe = NULL;
    boundaries_end_round(run, state);
}

static void boundaries_on_prober(void *run, struct message *reply, const struct error *failure)
{
    struct boundaries *state = run_parts(run)->boundaries;
    json_set(state->round, "prober", message_reply(json_copy(reply->json), failure));
    worker_stop(&state->prober);
    boundaries_end_round(run, state);
}

/* No round ends within this, as both workers report from the loop. */
static struct boundaries *boundaries_begin_round(struct run *run, bool whole)
{
    static const struct order_handlers sandbox_handlers = {.done = boundaries_on_sandbox};
    static const struct order_handlers handlers = {.done = boundaries_on_prober};
    if (!run_parts(run)->boundaries)
        run_parts(run)->boundaries = memory_new(1, sizeof(struct boundaries));
    struct boundaries *state = run_parts(run)->boundaries;
    if (state->sandbox_probe || state->prober)
        return state;
    json_free_variable(&state->round);
    *state = (struct boundaries){.waiters = state->waiters, .whole = whole, .round = json_new_object()};
    state->sandbox_probe = worker_query(launcher_worker(run), message_new("probe"), VIEW(""), &sandbox_handlers, run);
    if (!whole)
        return state;
    AUTO_STRINGS struct strings folders = {0};
    strings_add(&folders, run_helpers(run));
    strings_add(&folders, run_scratch(run));
    const struct worker_setup setup = {
        .folder = run_helpers(run), .program = "holdfast-probe", .name = "probe", .arguments = &folders};
    cJSON *query = message_new("probe");
    json_set_integer(query, "network", policy_network(run_policy(run)));
    json_set_string(query, "lacks", launcher_kind(run)->lacks);
    state->prober = worker_start(run_loop(run), &setup);
    worker_query(state->prober, query, VIEW(""), &handlers, run);
    return state;
}

void boundaries_probe(struct run *run)
{
    boundaries_begin_round(run, true);
}

void boundaries_complete(struct run *run)
{
    if (!run_parts(run)->boundaries || !run_parts(run)->boundaries->whole)
        boundaries_probe(run);
}

void boundaries_report(struct run *run, cJSON *report)
{
    const struct boundaries *state = run_parts(run)->boundaries;
    while (state->sandbox_probe || state->prober)
        loop_turn(run_loop(run));
    json_set_bool(report, "commands_run", state->passed);
    json_set(report, "boundaries", json_copy(json_array(state->round, "findings")));
}

void boundaries_require(struct run *run, struct probe_waiter *waiter)
{
    if (run_parts(run)->boundaries && run_parts(run)->boundaries->passed) {
        waiter->proven(waiter->context, NULL);
        return;
    }
    struct boundaries *state = boundaries_begin_round(run, false);
    waiter->next = state->waiters;
    state->waiters = waiter;
}

void boundaries_forget(struct run *run, struct probe_waiter *waiter)
{
    if (!run_parts(run)->boundaries)
        return;
    struct probe_waiter **link = &run_parts(run)->boundaries->waiters;
    while (*link && *link != waiter)
        link = &(*link)->next;
    if (*link)
        *link = waiter->next;
}

void boundaries_close(struct run *run)
{
    AUTO_FREE struct boundaries *state = run_parts(run)->boundaries;
    if (!state)
        return;
    /* It writes in the run's scratch folder until it has ended. */
    peer_finish_sending(worker_peer(state->prober));
    worker_await_end(&state->prober, WORKER_END_MS);
    run_parts(run)->boundaries = NULL;
    order_abandon(&state->sandbox_probe);
    json_free_variable(&state->round);
}

void boundaries_serve(struct run *run, const cJSON *op)
{
    (void)op;
    boundaries_probe(run);
}

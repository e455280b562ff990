#include "core/gate/posture/boundaries.h"

#include "core/gate/commands/launcher.h"
#include "core/gate/posture/openings.h"
#include "core/gate/refusals.h"
#include "core/gate/worker.h"

#include <stdlib.h>

enum prober { BY_NOTHING, BY_SANDBOX, BY_OVERLAY, BY_WORKER };

/* The one table behind `trust`, the `boundary` events and the Boundaries pane. */
static const struct boundary {
    const char *id;
    const char *mechanism; /* NULL for the sandbox's own */
    enum prober prober;
    /* What holds when nothing is tried. It is never `enforced`. */
    enum boundary_status unprobed;
    const char *reason;
} boundary_table[] = {
    {"provider_http", "each request is judged", BY_WORKER, BOUNDARY_BLOCKED,
     "not probed: the policy's network is off, so no model request is sent"},
    {"shell_network", NULL, BY_SANDBOX, BOUNDARY_BLOCKED, "the sandbox has no probe for it"},
    {"mcp", "policy, then your pin", BY_WORKER, BOUNDARY_OPEN, "not probed"},
    {"shell_files", NULL, BY_SANDBOX, BOUNDARY_BLOCKED, "the sandbox has no probe for it"},
    {"transactions", "a private overlay for each command", BY_OVERLAY, BOUNDARY_OPEN,
     "not probed: commands write to the workspace directly, and a scan then reports what changed"},
    {"process_isolation", "agent and ui confine themselves", BY_WORKER, BOUNDARY_OPEN, "not probed"},
    {"worker_isolation", "each worker confines itself", BY_WORKER, BOUNDARY_OPEN, "not probed"},
    {"audit", "SHA-256 hash chain, P-256 seals", BY_WORKER, BOUNDARY_OPEN, "not probed"},
    {"command_rules", "patterns on the command's text", BY_NOTHING, BOUNDARY_ADVISORY,
     "not probed: an interpreter gets round any rule on command text"},
};

struct boundaries {
    struct probe_waiter *waiters;
    bool whole;            /* the latest round has every boundary */
    bool awaits_sandbox;   /* in the round that is under way */
    struct worker *prober; /* until it has answered */
    bool passed;           /* commands may run; otherwise `failure` says why not */
    struct error failure;
    cJSON
        *findings; /* in the table's order: `probes`, a `failure` or what it `lacks`, and later its status and words */
};

static cJSON *boundaries_finding(const struct boundaries *state, const struct boundary *boundary)
{
    return cJSON_GetArrayItem(state->findings, (int)(boundary - boundary_table));
}

/* A probe whose control failed proves nothing; where that stops commands, they are `blocked`, and elsewhere the
 * boundary counts as `open`. */
static enum boundary_status boundaries_weigh(struct buf *words, const cJSON *finding, const struct boundary *boundary)
{
    enum boundary_status unproven = boundary->prober == BY_SANDBOX ? BOUNDARY_BLOCKED : BOUNDARY_OPEN;
    buf_append_string(words, json_text(finding, "failure"));
    if (words->len)
        return unproven;
    enum boundary_status status = BOUNDARY_ENFORCED;
    const cJSON *probe;
    cJSON_ArrayForEach(probe, json_array(finding, "probes")) {
        buf_format(words, "%s%.256s: %.256s", words->len ? "; " : "", json_text(probe, "attempt"),
                   json_text(probe, "detail"));
        if (!json_true(probe, "refused"))
            status = BOUNDARY_OPEN;
        else if (!json_true(probe, "control_passed") && status == BOUNDARY_ENFORCED)
            status = unproven;
    }
    if (words->len)
        return status;
    buf_append_string(words, boundary->reason);
    return boundary->unprobed;
}

static bool boundaries_sandbox_holds(const struct boundaries *state, struct error *err)
{
    for (const struct boundary *row = boundary_table; row < boundary_table + COUNT_OF(boundary_table); row++) {
        const cJSON *finding = boundaries_finding(state, row);
        AUTO_BUF struct buf words = {0};
        if (row->prober != BY_SANDBOX || boundaries_weigh(&words, finding, row) == BOUNDARY_ENFORCED)
            continue;
        if (json_string(finding, "failure"))
            return error_set(err, ERROR_NO_SANDBOX, "%s", buf_string(&words));
        return error_set(err, ERROR_NO_SANDBOX,
                         "commands do not run, because the sandbox failed its %s probe (%s). Check that the bwrap "
                         "on this machine is the real bubblewrap",
                         row->id, buf_string(&words));
    }
    return true;
}

static void boundaries_conclude(struct run *run, const struct boundary *boundary, const cJSON *openings)
{
    const struct boundaries *state = run_parts(run)->boundaries;
    cJSON *finding = boundaries_finding(state, boundary);
    AUTO_BUF struct buf words = {0};
    enum boundary_status status = boundaries_weigh(&words, finding, boundary);
    const char *mechanism = boundary->mechanism ? boundary->mechanism : launcher_kind(run)->mechanism;
    /* A sandbox that failed one probe runs nothing, and gets no credit for the others. */
    if (boundary->prober == BY_SANDBOX && status == BOUNDARY_ENFORCED && !state->passed)
        status = BOUNDARY_BLOCKED;
    if (status == BOUNDARY_ENFORCED && (boundary->prober == BY_SANDBOX || string_equal(boundary->id, "mcp")))
        json_set_string(finding, "lacks", launcher_kind(run)->lacks);
    if (status == BOUNDARY_ENFORCED && json_string(finding, "lacks")) {
        status = BOUNDARY_REDUCED;
        buf_format(&words, "; reduced: %s", json_text(finding, "lacks"));
    }
    if (boundary->prober == BY_SANDBOX && status == BOUNDARY_BLOCKED && state->failure.kind == ERROR_DENIED)
        buf_format(&words, "; %s", state->failure.message);
    const char *obstacle = NULL;
    if (boundary->prober == BY_OVERLAY && tier_of(run, &obstacle) != TIER_TRANSACTIONS) {
        mechanism = "direct mode";
        buf_format(&words, "; direct mode: %s", obstacle);
    } else if (boundary->prober == BY_OVERLAY && !state->passed) {
        status = BOUNDARY_BLOCKED;
    }
    openings_write(&words, openings, boundary->id);
    AUTO_JSON cJSON *event = event_new(EVENT_BOUNDARY);
    const char *const fields[][2] = {{"id", boundary->id},
                                     {"status", boundary_status_names[status]},
                                     {"mechanism", mechanism},
                                     {"probe", buf_string(&words)}};
    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        json_set_view(finding, fields[i][0], view_of(fields[i][1]));
        json_set_view(event, fields[i][0], view_of(fields[i][1]));
    }
    /* A round can outlast the run, and nothing may follow the result. */
    if (!run_stop_reason(run))
        events_emit(run_events(run), json_copy(event), VIEW(""));
}

static bool boundaries_are_probing(const struct boundaries *state)
{
    return state && (state->awaits_sandbox || state->prober);
}

static void boundaries_end_round(struct run *run)
{
    struct boundaries *state = run_parts(run)->boundaries;
    if (boundaries_are_probing(state))
        return;
    state->passed = boundaries_sandbox_holds(state, &state->failure) && tier_check(run, &state->failure);
    AUTO_JSON cJSON *openings = openings_describe(run);
    for (size_t i = 0; i < COUNT_OF(boundary_table); i++)
        if (state->whole || boundary_table[i].prober != BY_WORKER)
            boundaries_conclude(run, &boundary_table[i], openings);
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

static void boundaries_on_sandbox(void *run, const cJSON *probes, const struct error *failure)
{
    struct boundaries *state = run_parts(run)->boundaries;
    for (const struct boundary *row = boundary_table; row < boundary_table + COUNT_OF(boundary_table); row++) {
        if (failure && row->prober == BY_SANDBOX)
            json_set_view(boundaries_finding(state, row), "failure", view_of(failure->message));
        const cJSON *probe;
        cJSON_ArrayForEach(probe, json_array(probes, row->id))
            if (row->prober != BY_WORKER)
                json_set(json_array(boundaries_finding(state, row), "probes"), NULL, json_copy(probe));
    }
    state->awaits_sandbox = false;
    boundaries_end_round(run);
}

/* The worker has no say in whether commands run. */
static void boundaries_on_prober(void *run, struct message *reply, const struct error *failure)
{
    struct boundaries *state = run_parts(run)->boundaries;
    for (int i = 0; i < (int)COUNT_OF(boundary_table); i++) {
        const cJSON *found = json_get(reply->json, boundary_table[i].id);
        if (boundary_table[i].prober == BY_WORKER && failure)
            json_set_view(cJSON_GetArrayItem(state->findings, i), "failure", view_of(failure->message));
        else if (boundary_table[i].prober == BY_WORKER && cJSON_IsObject(found))
            cJSON_ReplaceItemInArray(state->findings, i, json_copy(found));
    }
    worker_stop(&state->prober);
    boundaries_end_round(run);
}

static void boundaries_start_prober(struct run *run, struct boundaries *state)
{
    static const struct order_handlers handlers = {.done = boundaries_on_prober};
    AUTO_BUF struct buf folders = {0};
    buf_format(&folders, "%s%c%s", run_helpers(run), '\0', run_scratch(run));
    cJSON *query = message_new("probe");
    json_set_integer(query, "network", policy_network(run_policy(run)));
    state->prober =
        worker_start(run_loop(run),
                     &(struct worker_setup){.folder = run_helpers(run), .program = "holdfast-probe", .name = "probe"});
    worker_query(state->prober, query, buf_view(&folders), &handlers, run);
}

/* No round ends within this, as both probers report from the loop. */
static struct boundaries *boundaries_begin_round(struct run *run, bool whole)
{
    if (!run_parts(run)->boundaries)
        run_parts(run)->boundaries = memory_new(1, sizeof(struct boundaries));
    struct boundaries *state = run_parts(run)->boundaries;
    if (boundaries_are_probing(state))
        return state;
    json_free_variable(&state->findings);
    *state = (struct boundaries){
        .waiters = state->waiters, .whole = whole, .awaits_sandbox = true, .findings = json_new_array()};
    for (size_t i = 0; i < COUNT_OF(boundary_table); i++)
        json_set(json_set(state->findings, NULL, json_new_object()), "probes", json_new_array());
    if (whole)
        boundaries_start_prober(run, state);
    launcher_probe(run, boundaries_on_sandbox, run);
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

bool boundaries_describe(const struct run *run, cJSON *report)
{
    const struct boundaries *state = run_parts(run)->boundaries;
    if (boundaries_are_probing(state))
        return false;
    json_set_bool(report, "commands_run", state->passed);
    json_set(report, "boundaries", json_copy(state->findings));
    return true;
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
    run_parts(run)->boundaries = NULL;
    if (!state)
        return;
    worker_stop(&state->prober);
    json_free_variable(&state->findings);
}

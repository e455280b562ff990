#include "core/gate/posture/boundaries.h"

#include "core/gate/commands/tier.h"
#include "core/gate/mcp/probe.h"
#include "core/gate/posture/audit_probe.h"
#include "core/gate/posture/openings.h"
#include "core/gate/posture/provider_probe.h"
#include "core/gate/refusals.h"
#include "core/gate/state.h"

#include <stdlib.h>

enum prober { BY_NOTHING, BY_SANDBOX, BY_OVERLAY, BY_PROVIDER, BY_ROLES, BY_AUDIT, BY_MCP, PROBER_COUNT };

/* The one table behind `trust`, the `boundary` events and the Boundaries pane. */
static const struct boundary {
    const char *id;
    const char *mechanism; /* NULL for the sandbox's own */
    enum prober prober;
    /* What holds when nothing is tried. It is never `enforced`. */
    enum boundary_status unprobed;
    const char *reason;
} boundaries[] = {
    {"provider_http", "each request is judged", BY_PROVIDER, BOUNDARY_BLOCKED,
     "not probed: the policy's network is off, so no model request is sent"},
    {"shell_network", NULL, BY_SANDBOX, BOUNDARY_BLOCKED, "the sandbox has no probe for it"},
    {"mcp", "policy, then your pin", BY_MCP, BOUNDARY_OPEN, "not probed"},
    {"shell_files", NULL, BY_SANDBOX, BOUNDARY_BLOCKED, "the sandbox has no probe for it"},
    {"transactions", "a private overlay for each command", BY_OVERLAY, BOUNDARY_OPEN,
     "not probed: commands write to the workspace directly, and a scan then reports what changed"},
    {"process_isolation", "agent and ui confine themselves", BY_ROLES, BOUNDARY_OPEN, "not probed"},
    {"audit", "SHA-256 hash chain, P-256 seals", BY_AUDIT, BOUNDARY_OPEN, "not probed"},
    {"command_rules", "patterns on the command's text", BY_NOTHING, BOUNDARY_ADVISORY,
     "not probed: an interpreter gets round any rule on command text"},
};

static unsigned bit(enum prober prober)
{
    return 1U << prober;
}

/* Fills in `probes` and `words`. A probe whose control failed proves nothing; where that stops commands, they are
 * `blocked`, and elsewhere the boundary counts as `open`. */
static enum boundary_status weigh(cJSON *probes, struct buf *words, const struct probing *probing,
                                  const struct boundary *boundary)
{
    enum boundary_status unproven = boundary->prober == BY_SANDBOX ? BOUNDARY_BLOCKED : BOUNDARY_OPEN;
    buf_append_string(words, probing->failures[boundary->prober].message);
    if (words->len)
        return unproven;
    enum boundary_status status = BOUNDARY_ENFORCED;
    for (size_t i = 0; i < probing->result_count; i++) {
        const struct probe_result *result = &probing->results[i];
        if (!string_equal(result->boundary, boundary->id))
            continue;
        cJSON *probe = json_set(probes, NULL, json_new_object());
        json_set_string(probe, "name", result->name);
        json_set_string(probe, "attempt", result->attempt);
        json_set_bool(probe, "refused", result->refused);
        json_set_bool(probe, "control_passed", result->control_passed);
        json_set_view(probe, "detail", view_of(result->detail));
        buf_format(words, "%s%s: %s", words->len ? "; " : "", result->attempt, result->detail);
        if (!result->refused)
            status = BOUNDARY_OPEN;
        else if (!result->control_passed && status == BOUNDARY_ENFORCED)
            status = unproven;
    }
    if (words->len)
        return status;
    buf_append_string(words, boundary->reason);
    return boundary->unprobed;
}

/* Whether commands may run. */
static bool sandbox_holds(const struct probing *probing, struct error *err)
{
    if (probing->failures[BY_SANDBOX].message[0])
        return error_set(err, ERROR_NO_SANDBOX, "%s", probing->failures[BY_SANDBOX].message);
    for (size_t i = 0; i < COUNT_OF(boundaries); i++) {
        AUTO_JSON cJSON *probes = json_new_array();
        AUTO_BUF struct buf words = {0};
        if (boundaries[i].prober == BY_SANDBOX && weigh(probes, &words, probing, &boundaries[i]) != BOUNDARY_ENFORCED)
            return error_set(err, ERROR_NO_SANDBOX,
                             "commands do not run, because the sandbox failed its %s probe (%s). Check that the bwrap "
                             "on this machine is the real bubblewrap",
                             boundaries[i].id, buf_string(&words));
    }
    return true;
}

static void write_openings(struct buf *words, const cJSON *opened)
{
    enum { MAX_NAMED = 12 };
    int count = 0;
    const cJSON *opening;
    cJSON_ArrayForEach(opening, opened)
        if (++count <= MAX_NAMED)
            buf_format(words, "%s%s %s", count == 1 ? "; but you opened: " : ", ", json_text(opening, "key"),
                       json_text(opening, "value"));
    if (count > MAX_NAMED)
        buf_format(words, " and %d more", count - MAX_NAMED);
}

static cJSON *find(const struct run *run, const struct boundary *boundary, const cJSON *openings)
{
    cJSON *probes = json_new_array();
    AUTO_BUF struct buf words = {0};
    enum boundary_status status = weigh(probes, &words, &run->probing, boundary);
    /* A sandbox that failed one probe runs nothing, and gets no credit for the others. */
    if (boundary->prober == BY_SANDBOX && status == BOUNDARY_ENFORCED && run->probing.state != PROBES_PASSED)
        status = BOUNDARY_BLOCKED;
    bool sandboxed = boundary->prober == BY_SANDBOX || boundary->prober == BY_MCP;
    if (sandboxed && status == BOUNDARY_ENFORCED && run->parts->sandbox->lacks) {
        status = BOUNDARY_REDUCED;
        buf_format(&words, "; reduced: %s", run->parts->sandbox->lacks);
    }
    if (boundary->prober == BY_SANDBOX && status == BOUNDARY_BLOCKED && run->probing.failure.kind == ERROR_DENIED)
        buf_format(&words, "; %s", run->probing.failure.message);
    const char *obstacle = NULL;
    bool direct = boundary->prober == BY_OVERLAY && tier_of(run, &obstacle) != TIER_TRANSACTIONS;
    if (direct)
        buf_format(&words, "; direct mode: %s", obstacle);
    else if (boundary->prober == BY_OVERLAY && run->probing.state != PROBES_PASSED)
        status = BOUNDARY_BLOCKED;
    const char *mechanism = boundary->mechanism ? boundary->mechanism : run->parts->sandbox->mechanism;
    cJSON *finding = json_new_object();
    json_set_string(finding, "id", boundary->id);
    json_set_string(finding, "status", boundary_status_names[status]);
    json_set_string(finding, "mechanism", direct ? "direct mode" : mechanism);
    write_openings(&words, json_set(finding, "opened", openings_of_boundary(openings, boundary->id)));
    json_set_view(finding, "probe", buf_view(&words));
    if (status == BOUNDARY_REDUCED)
        json_set_string(finding, "lacks", run->parts->sandbox->lacks);
    json_set(finding, "probes", probes);
    return finding;
}

static void announce(struct run *run, const cJSON *finding)
{
    static const char *const fields[] = {"id", "status", "mechanism", "probe"};
    /* A round can outlast the run, and nothing may follow the result. */
    if (run_stop_reason(run))
        return;
    cJSON *event = event_new(EVENT_BOUNDARY);
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        json_set_string(event, fields[i], json_text(finding, fields[i]));
    events_emit(run_events(run), event, VIEW(""));
}

static void end_round(struct run *run)
{
    struct probing *probing = &run->probing;
    bool passed = sandbox_holds(probing, &probing->failure) && tier_check(run, &probing->failure);
    probing->state = passed ? PROBES_PASSED : PROBES_FAILED;
    probing->findings = json_new_array();
    AUTO_JSON cJSON *openings = openings_describe(run);
    for (size_t i = 0; i < COUNT_OF(boundaries); i++)
        if (probing->asked & bit(boundaries[i].prober))
            announce(run, json_set(probing->findings, NULL, find(run, &boundaries[i], openings)));
    while (probing->waiters) {
        struct probe_waiter *waiter = probing->waiters;
        probing->waiters = waiter->next;
        /* A tier that policy forbids is the judge's to refuse. */
        if (!passed && probing->failure.kind == ERROR_NO_SANDBOX)
            events_emit(run_events(run),
                        refusals_event(NULL, "execute", "built-in", "the sandbox did not pass its probes"), VIEW(""));
        waiter->proven(waiter->context, passed ? NULL : &probing->failure);
    }
}

static void collect(struct run *run, enum prober prober, const struct probe_result *results, size_t count,
                    const struct error *failure)
{
    struct probing *probing = &run->probing;
    if (failure)
        probing->failures[prober] = *failure;
    for (size_t i = 0; i < count; i++)
        *ARRAY_PUSH(probing->results, probing->result_count) = results[i];
    probing->pending &= ~bit(prober);
    if (!probing->pending)
        end_round(run);
}

static void on_sandbox(void *run, const struct probe_result *results, size_t count, const struct error *failure)
{
    collect(run, BY_SANDBOX, results, count, failure);
}

static void on_provider(void *run, const struct probe_result *results, size_t count, const struct error *failure)
{
    collect(run, BY_PROVIDER, results, count, failure);
}

static void on_roles(void *run, const struct probe_result *results, size_t count, const struct error *failure)
{
    collect(run, BY_ROLES, results, count, failure);
}

static void on_audit(void *run, const struct probe_result *results, size_t count, const struct error *failure)
{
    collect(run, BY_AUDIT, results, count, failure);
}

static void on_mcp(void *run, const struct probe_result *results, size_t count, const struct error *failure)
{
    collect(run, BY_MCP, results, count, failure);
}

void boundaries_close(struct run *run)
{
    struct probing *probing = &run->probing;
    provider_probe_cancel(run);
    mcp_probe_cancel(run);
    free(probing->results);
    free(probing->failures);
    json_free_variable(&probing->findings);
    *probing = (struct probing){.waiters = probing->waiters};
}

/* Every round has the sandbox in it, which reports from the loop: so no round ends within this. */
static void begin_round(struct run *run, unsigned others)
{
    struct probing *probing = &run->probing;
    if (probing->state == PROBES_RUNNING)
        return;
    boundaries_close(run);
    probing->state = PROBES_RUNNING;
    probing->failures = memory_new(PROBER_COUNT, sizeof *probing->failures);
    probing->pending = bit(BY_SANDBOX) | others;
    probing->asked = probing->pending | bit(BY_NOTHING) | bit(BY_OVERLAY);
    run->parts->sandbox->probe(run->sandbox, on_sandbox, run);
    if (others & bit(BY_ROLES))
        run->parts->probe_roles(run_scratch(run), on_roles, run);
    if (others & bit(BY_MCP))
        mcp_probe_start(run, on_mcp, run);
    if (others & bit(BY_AUDIT))
        audit_probe(run, on_audit, run);
    if (policy_network(run_policy(run)) == NETWORK_OFF)
        on_provider(run, NULL, 0, NULL);
    else if (others & bit(BY_PROVIDER))
        provider_probe_start(run, on_provider, run);
}

void boundaries_probe(struct run *run)
{
    begin_round(run, bit(BY_PROVIDER) | bit(BY_ROLES) | bit(BY_AUDIT) | bit(BY_MCP));
}

void boundaries_complete(struct run *run)
{
    if (!(run->probing.asked & bit(BY_AUDIT)))
        boundaries_probe(run);
}

void boundaries_require(struct run *run, struct probe_waiter *waiter)
{
    if (run->probing.state == PROBES_PASSED) {
        waiter->proven(waiter->context, NULL);
        return;
    }
    waiter->next = run->probing.waiters;
    run->probing.waiters = waiter;
    begin_round(run, 0);
}

void boundaries_forget(struct run *run, struct probe_waiter *waiter)
{
    struct probe_waiter **link = &run->probing.waiters;
    while (*link && *link != waiter)
        link = &(*link)->next;
    if (*link)
        *link = waiter->next;
}

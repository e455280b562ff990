#include "core/gate/boundaries.h"

#include "core/gate/events.h"

/* Each must have a probe, and all of its probes must pass, before a command runs. */
static const char *const probed[] = {"shell_network", "shell_files"};

static void emit(struct gate *gate, const char *id, enum boundary_status status, const char *mechanism,
                 const char *probe)
{
    cJSON *event = event_new(EVENT_BOUNDARY);
    json_set_string(event, "id", id);
    json_set_string(event, "status", boundary_status_names[status]);
    json_set_string(event, "mechanism", mechanism);
    json_set_view(event, "probe", view_of(probe));
    events_emit(gate, event, VIEW(""));
}

/* An attempt that got through is `open`. One whose control failed proves nothing, so commands are `blocked`. */
static enum boundary_status weigh(struct buf *words, const char *id, const struct probe_result *results, size_t count)
{
    enum boundary_status status = BOUNDARY_ENFORCED;
    for (size_t i = 0; i < count; i++) {
        if (!string_equal(results[i].boundary, id))
            continue;
        buf_format(words, "%s%s: %s", words->len ? "; " : "", results[i].attempt, results[i].detail);
        if (!results[i].refused)
            status = BOUNDARY_OPEN;
        else if (!results[i].control_passed && status == BOUNDARY_ENFORCED)
            status = BOUNDARY_BLOCKED;
    }
    return words->len ? status : BOUNDARY_BLOCKED;
}

static void on_probed(void *context, const struct probe_result *results, size_t count, const struct error *failure)
{
    struct gate *gate = context;
    struct probing *probing = &gate->probing;
    probing->state = failure ? PROBES_FAILED : PROBES_PASSED;
    if (failure)
        error_format(&probing->failure, ERROR_NO_SANDBOX, "%s", failure->message);
    for (size_t i = 0; i < COUNT_OF(probed); i++) {
        AUTO_BUF struct buf words = {0};
        enum boundary_status status = failure ? BOUNDARY_BLOCKED : weigh(&words, probed[i], results, count);
        emit(gate, probed[i], status, gate->parts->sandbox->mechanism, failure ? failure->message : buf_string(&words));
        if (status != BOUNDARY_ENFORCED && probing->state == PROBES_PASSED) {
            probing->state = PROBES_FAILED;
            error_format(&probing->failure, ERROR_NO_SANDBOX,
                         "commands do not run, because the sandbox failed its %s probe (%s). Check that the bwrap on "
                         "this machine is the real bubblewrap",
                         probed[i], buf_string(&words));
        }
    }
    emit(gate, "command_rules", BOUNDARY_ADVISORY, "patterns on the command's text",
         "not probed: an interpreter gets round any rule on command text");

    bool passed = probing->state == PROBES_PASSED;
    while (probing->waiters) {
        struct probe_waiter *waiter = probing->waiters;
        probing->waiters = waiter->next;
        waiter->proven(waiter->context, passed ? NULL : &probing->failure);
    }
}

void boundaries_probe(struct gate *gate)
{
    if (gate->probing.state == PROBES_RUNNING)
        return;
    gate->probing.state = PROBES_RUNNING;
    gate->parts->sandbox->probe(gate->sandbox, on_probed, gate);
}

void boundaries_require(struct gate *gate, struct probe_waiter *waiter)
{
    if (gate->probing.state == PROBES_PASSED) {
        waiter->proven(waiter->context, NULL);
        return;
    }
    waiter->next = gate->probing.waiters;
    gate->probing.waiters = waiter;
    boundaries_probe(gate);
}

void boundaries_forget(struct gate *gate, struct probe_waiter *waiter)
{
    struct probe_waiter **link = &gate->probing.waiters;
    while (*link && *link != waiter)
        link = &(*link)->next;
    if (*link)
        *link = waiter->next;
}

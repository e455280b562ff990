#include "core/gate/commands/transaction.h"

#include "core/gate/changes/landing.h"
#include "core/gate/commands/execution.h"
#include "core/gate/draft.h"
#include "core/os/file.h"

enum { MAX_HARVESTS = 10 };

static bool transaction_spares(const struct execution *execution, const struct error *failure)
{
    return execution->job && !execution->exposed && landing_spares_job(execution->action.run, failure);
}

static void transaction_end(struct execution *execution, const struct error *refusal)
{
    execution->kept = refusal && transaction_spares(execution, refusal);
    if (refusal)
        error_format(&execution->refusal, refusal->kind, "%s: %s",
                     execution->kept ? "the job's changes wait for Holdfast's next start"
                                     : "the command's changes were all discarded",
                     refusal->message);
    execution->discarded |= refusal != NULL;
    if (execution->discarded && execution->sent.len)
        events_notice(run_events(execution->action.run), "warning",
                      "The command's changes were discarded, but it had already sent data to %s.",
                      buf_string(&execution->sent));
    action_finish(&execution->action, execution->failure.message[0] ? &execution->failure : NULL);
}

/* For changes that were never judged. After an interrupt and in plan mode nobody refused them: they were not meant to
 * land. */
static void transaction_discard(struct execution *execution, struct error why)
{
    struct events *events = run_events(execution->action.run);
    bool unmeant = why.kind == ERROR_INTERRUPTED || execution->planning;
    if (why.kind == ERROR_INTERRUPTED)
        error_format(&why, ERROR_INTERRUPTED, "the command was %s",
                     execution->failure.message[0] ? "cut short" : "interrupted");
    else if (execution->planning)
        error_format(&why, ERROR_USAGE, "nothing lands in plan mode");
    if (unmeant)
        buf_format(&execution->landed, "Its changes were thrown away, because %s. ", why.message);
    if (why.kind == ERROR_DENIED) {
        struct ruling rule;
        ruling_set(&rule, "built-in", "a command changed a protected path");
        cJSON *violation = events_violation(events, "write", &rule, why.message);
        json_set_integer(violation, "action", execution->action.number);
        events_emit(events, violation, VIEW(""));
    }
    cJSON *event = event_new(EVENT_LANDING);
    json_set_integer(event, "parent", execution->action.number);
    json_set_bool(event, "landed", false);
    message_set_error(event, &why);
    if (!unmeant && transaction_spares(execution, &why))
        json_set_bool(event, "spared", true);
    events_emit(events, event, VIEW(""));
    execution->discarded = true;
    transaction_end(execution, unmeant ? NULL : &why);
}

static void transaction_on_harvested(struct landing *landing, const struct error *failure)
{
    struct execution *execution = landing->context;
    fd_close(&execution->hangup);
    buf_append(&execution->landed, buf_view(&landing->words));
    /* Other jobs may have ended with it. The next harvest puts its version of a contested file beside the other. */
    if (failure && failure->kind == ERROR_STALE && execution->job && ++execution->harvests < MAX_HARVESTS)
        transaction_settle(execution);
    else if (failure && !landing->proposed)
        transaction_discard(execution, *failure);
    else
        transaction_end(execution, failure);
}

static void transaction_on_observed(struct landing *landing, const struct error *failure)
{
    if (failure)
        events_notice(run_events(landing->action.run), "warning", "What the command changed is unknown: %s",
                      failure->message);
    transaction_end(landing->context, NULL);
}

static bool transaction_harvest(struct execution *execution, struct error *err)
{
    struct run *run = execution->action.run;
    int ends[2];
    if (execution->interrupted)
        return error_set(err, ERROR_INTERRUPTED, "the command was interrupted");
    if (execution->exposed)
        return error_set(err, ERROR_FAILED, "a protected path came within its reach");
    if (execution->killed)
        return error_set(err, ERROR_FAILED, "the sandbox was killed, so its processes may still be writing");
    if (!fd_pipe(ends, err))
        return false;
    execution->hangup = ends[1];
    peer_attach_descriptor(worker_peer(draft_worker(run_parts(run)->draft)), ends[0]);
    const struct landing landing = {.kind = LANDING_COMMAND,
                                    .action.opener = &execution->action,
                                    .action.closing = execution->job != 0,
                                    .done = transaction_on_harvested,
                                    .context = execution};
    cJSON *order = message_new("harvest");
    json_set_bool(order, "plan", execution->planning);
    json_set_bool(order, "typed", execution->action.origin.who == BY_PERSON);
    json_set_bool(order, "closing", run_stop_reason(run) != NULL);
    json_set_bool(order, "failed", run_outcome(run)->failure.message[0]);
    json_set_view(order, "sent", buf_view(&execution->sent));
    landing_start(run, &landing, order, VIEW(""));
    return true;
}

void transaction_settle(struct execution *execution)
{
    if (!execution->launched || !execution->scan || execution->access == ACCESS_READ_ONLY) {
        transaction_end(execution, NULL);
        return;
    }
    struct error err;
    /* Being stopped is how a job usually ends. */
    execution->interrupted |= !execution->action.lasting && !execution->harvests &&
                              (execution->outcome == OUTCOME_STOPPED || execution->action.stopping);
    /* From here on it is the landing that an interrupt stops. */
    execution->action.stopping = true;
    execution->planning |= run_mode(execution->action.run) == MODE_PLAN;
    if (execution->access == ACCESS_OVERLAY) {
        if (!transaction_harvest(execution, &err))
            transaction_discard(execution, err);
        return;
    }
    const struct landing landing = {.kind = LANDING_PAST,
                                    .action.opener = &execution->action,
                                    .done = transaction_on_observed,
                                    .context = execution};
    cJSON *order = message_new("observe");
    json_set_bool(order, "undoable", !execution->lasting);
    landing_start(execution->action.run, &landing, order, VIEW(""));
}

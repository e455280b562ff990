#include "core/gate/commands/transaction.h"

#include "core/gate/changes/landing.h"
#include "core/gate/draft.h"
#include "core/os/file.h"

static void transaction_end(struct settlement *settlement, const struct error *refusal)
{
    if (refusal)
        error_format(&settlement->refusal, refusal->kind, "the command's changes were all discarded: %s",
                     refusal->message);
    settlement->discarded |= refusal != NULL;
    if (settlement->discarded && settlement->sent.len)
        events_notice(run_events(settlement->command->run), "warning",
                      "The command's changes were discarded, but it had already sent data to %s.",
                      buf_string(&settlement->sent));
    settlement->settled(settlement->context);
}

/* For changes that were never judged. After an interrupt and in plan mode nobody refused them: they were not meant to
 * land. */
static void transaction_discard(struct settlement *settlement, struct error why)
{
    struct events *events = run_events(settlement->command->run);
    bool unmeant = why.kind == ERROR_INTERRUPTED || settlement->planning;
    if (why.kind == ERROR_INTERRUPTED)
        error_format(&why, ERROR_INTERRUPTED, "the command was interrupted");
    else if (settlement->planning)
        error_format(&why, ERROR_USAGE, "nothing lands in plan mode");
    if (unmeant)
        buf_format(&settlement->words, "Its changes were thrown away, because %s. ", why.message);
    if (why.kind == ERROR_DENIED) {
        struct ruling rule;
        ruling_set(&rule, "built-in", "a command changed a protected path");
        cJSON *violation = events_violation(events, "write", &rule, why.message);
        json_set_integer(violation, "action", settlement->command->number);
        events_emit(events, violation, VIEW(""));
    }
    cJSON *event = event_new(EVENT_LANDING);
    json_set_integer(event, "parent", settlement->command->number);
    json_set_bool(event, "landed", false);
    message_set_error(event, &why);
    events_emit(events, event, VIEW(""));
    settlement->discarded = true;
    transaction_end(settlement, unmeant ? NULL : &why);
}

static void transaction_on_harvested(struct landing *landing, const struct error *failure)
{
    struct settlement *settlement = landing->context;
    fd_close(&settlement->hangup);
    buf_append(&settlement->words, buf_view(&landing->words));
    if (failure && !landing->proposed)
        transaction_discard(settlement, *failure);
    else
        transaction_end(settlement, failure);
}

static void transaction_on_observed(struct landing *landing, const struct error *failure)
{
    if (failure)
        events_notice(run_events(landing->action.run), "warning", "What the command changed is unknown: %s",
                      failure->message);
    transaction_end(landing->context, NULL);
}

static bool transaction_harvest(struct settlement *settlement, struct error *err)
{
    struct run *run = settlement->command->run;
    int ends[2];
    if (settlement->interrupted)
        return error_set(err, ERROR_INTERRUPTED, "the command was interrupted");
    if (settlement->killed)
        return error_set(err, ERROR_FAILED, "the sandbox was killed, so its processes may still be writing");
    if (!fd_pipe(ends, err))
        return false;
    settlement->hangup = ends[1];
    peer_attach_descriptor(worker_peer(draft_worker(run_parts(run)->draft)), ends[0]);
    const struct landing landing = {.kind = LANDING_COMMAND,
                                    .action.opener = settlement->command,
                                    .sent = buf_view(&settlement->sent),
                                    .done = transaction_on_harvested,
                                    .context = settlement};
    cJSON *order = message_new("harvest");
    json_set_bool(order, "plan", settlement->planning);
    landing_start(run, &landing, order, VIEW(""));
    return true;
}

void transaction_settle(struct settlement *settlement)
{
    struct error err;
    settlement->planning |= run_mode(settlement->command->run) == MODE_PLAN;
    if (!settlement->direct) {
        if (!transaction_harvest(settlement, &err))
            transaction_discard(settlement, err);
        return;
    }
    const struct landing landing = {.kind = LANDING_OBSERVED,
                                    .action.opener = settlement->command,
                                    .done = transaction_on_observed,
                                    .context = settlement};
    cJSON *order = message_new("observe");
    json_set_bool(order, "undoable", !settlement->lasting);
    landing_start(settlement->command->run, &landing, order, VIEW(""));
}

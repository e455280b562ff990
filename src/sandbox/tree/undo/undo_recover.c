#include "sandbox/tree/undo/undo_recover.h"

#include "sandbox/tree/changes/proposal.h"
#include "sandbox/tree/changes/report.h"

#define DEATH "the workspace process ended unexpectedly"

static void recover_on_recorded(struct proposal *proposal)
{
    struct error err;
    error_format(&err, ERROR_FAILED, "the changes have landed, though " DEATH);
    proposal_end(proposal, &err, NULL);
}

static void recover_refuse(struct proposal *proposal, const struct error *failure)
{
    struct error err;
    if (failure)
        error_format(&err, ERROR_FAILED, DEATH ", and the changes may or may not have landed: %s", failure->message);
    else
        error_format(&err, ERROR_FAILED, "nothing was changed: " DEATH);
    proposal_end(proposal, &err, NULL);
}

static void recover_on_locked(void *context, const struct error *failure)
{
    struct proposal *proposal = context;
    if (proposal->lock.own_landed) {
        cJSON *report = message_new("landed");
        undo_step_write(report, &proposal->step, true);
        task_report(proposal->task, report, VIEW(""));
        proposal->recorded = recover_on_recorded;
    } else if (proposal->lock.own) {
        recover_refuse(proposal, failure);
    } else {
        /* An instance that holds the store has settled it. */
        if (failure && failure->kind != ERROR_INTERRUPTED)
            report_notice(proposal->task, "warning", "An earlier run's last change could not be recorded: %s",
                          failure->message);
        proposal_end(proposal, NULL, NULL);
    }
}

void undo_recover_serve(void *context, struct task *task, struct message *order)
{
    struct proposal *proposal = proposal_new(context, task, order, PROPOSAL_RECOVERY);
    bool own = json_get(proposal->order, "permit") != NULL;
    proposal->restoration.id = own ? undo_record_id(&proposal->step) : NULL;
    proposal->lock = (struct undo_lock){.tree = context,
                                        .task = task,
                                        .locked = recover_on_locked,
                                        .context = proposal,
                                        .recovers = true,
                                        .own = proposal->restoration.id,
                                        .impatient = !own};
    undo_lock_take(&proposal->lock, proposal->order);
}

#include "sandbox/tree/changes/salvage.h"

#include "sandbox/tree/changes/commands.h"
#include "sandbox/tree/changes/division.h"
#include "sandbox/tree/changes/report.h"
#include "sandbox/tree/masks/mask_orders.h"
#include "sandbox/tree/mirror/joblog.h"
#include "sandbox/tree/mirror/revival.h"
#include "sandbox/tree/repository/repository.h"

#include <inttypes.h>
#include <stdlib.h>

void salvage_list(cJSON *reply, const struct tree *tree)
{
    AUTO_STRINGS struct strings paths = {0};
    joblog_list_abandoned(&paths, tree);
    cJSON *list = json_set(reply, "abandoned", json_new_array());
    for (size_t i = 0; i < paths.count; i++)
        json_set_string(list, NULL, paths.items[i] + view_of(tree->folders.scratch).len + 1);
}

static void salvage_conclude(struct proposal *proposal)
{
    const struct revived *revived = proposal->context;
    report_notice(proposal->landing, "warning",
                  "An earlier run stopped before it had kept the work of job %" PRId64
                  ". That is now in the draft %s: %s. The job may have been cut off in the middle of a file.",
                  revived->job, proposal->tree->draft->id, buf_string(&proposal->drafted_words));
}

/* What can never be kept is discarded, as it would have been when the job ended. Anything else is tried again. */
static void salvage_on_ending(struct proposal *proposal, const struct error *failure)
{
    AUTO_FREE struct revived *revived = proposal->context;
    struct scans *scans = masks_scans(proposal->tree);
    bool hopeless = failure && (failure->kind == ERROR_DENIED || failure->kind == ERROR_LIMIT);
    bool forbidden = division_has_forbidden(proposal) || repository_has_forbidden(proposal->git);
    bool over =
        hopeless || (!failure && (proposal_is_empty(proposal) || forbidden || !mirror_is_recoverable(revived->mirror)));
    if (hopeless)
        report_notice(proposal->task, "warning", "What job %" PRId64 " of an earlier run wrote was discarded: %s.",
                      revived->job, failure->message);
    else if (failure && (failure->kind != ERROR_NOT_FOUND || mirror_is_recoverable(revived->mirror)))
        report_notice(proposal->task, "warning",
                      "What a job of an earlier run wrote could not be put in its draft: %s. The next start tries "
                      "again, unless you remove %s/%s.",
                      failure->message, proposal->tree->folders.scratch, json_text(proposal->order, "job"));
    if (!over)
        scans_keep_layers(scans, proposal->step.action);
    scans_release(scans, proposal->step.action);
    /* The log goes first, so that no later start finds it beside half a layer. */
    (over ? mirror_close : mirror_leave)(revived->mirror);
    scans_remove_layers(scans);
    overlay_free(&revived->overlay);
}

void salvage_serve(void *context, struct task *task, struct message *order)
{
    struct tree *tree = context;
    struct proposal *proposal = proposal_new(tree, task, order, PROPOSAL_COMMAND);
    struct revived *revived = proposal->context = memory_new(1, sizeof *revived);
    int64_t number = proposal->step.action;
    AUTO_FREE char *log = path_join(tree->folders.scratch, json_text(proposal->order, "job"));
    struct error err;
    proposal->mode = MODE_DRAFT;
    proposal->salvaged = true;
    proposal->conclude = salvage_conclude;
    proposal->ending = salvage_on_ending;
    json_set_integer(proposal->order, "permit", number);
    bool sound = revival_open(revived, &(struct mirror_setup){.tree = tree, .task = task, .action = number}, log, &err);
    const char *layer = revived->overlay.layers[0];
    if (sound)
        scans_adopt(masks_scans(tree), number, &revived->overlay);
    if (sound && mirror_finish(revived->mirror, layer, false, &err) &&
        scans_renew(masks_scans(tree), number, tree->draft->manifest.serial, &err))
        commands_propose(proposal, number, -1);
    else
        proposal_end(proposal, &err, NULL);
}

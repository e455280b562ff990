#include "sandbox/tree/changes/landing.h"

#include "sandbox/tree/changes/division.h"
#include "sandbox/tree/changes/omission.h"
#include "sandbox/tree/changes/overtaking.h"
#include "sandbox/tree/changes/proposal.h"
#include "sandbox/tree/changes/report.h"
#include "sandbox/tree/draft/build_times.h"
#include "sandbox/tree/draft/selection.h"
#include "sandbox/tree/draft/telling.h"
#include "sandbox/tree/draft/upkeep.h"
#include "sandbox/tree/mirror/mirror.h"
#include "sandbox/tree/repository/repository.h"
#include "sandbox/tree/undo/undo_restore.h"
#include "sandbox/tree/workspace/moved.h"

static void landing_reply(struct proposal *proposal, const struct error *failure, cJSON *fields)
{
    undo_lock_release(&proposal->lock);
    mirrors_update(proposal->tree);
    task_reply(proposal->landing, failure, fields, VIEW(""));
    proposal->landing = NULL;
}

/* A hard link would carry a write to a name that nobody has judged, so every name lands as a file of its own. */
static void landing_remark_on_hard_links(struct proposal *proposal)
{
    const struct changes *changes = &proposal->changes;
    AUTO_FREE bool *parted = memory_new(changes->count + 1, sizeof *parted);
    for (size_t i = 0; i < changes->count; i++) {
        const struct change *change = &changes->items[i];
        const struct remark *remark = &proposal->survey.remarks[i];
        bool made_link =
            proposal->kind == PROPOSAL_COMMAND && !proposal->recoverable && change->source && !change->source_movable;
        parted[i] = change->after.kind == NODE_FILE && (change->use.linked || made_link) && !remark->ignored &&
                    remark->showing == SHOWN_LISTED;
    }
    AUTO_BUF struct buf names = {0};
    if (omission_name(&names, changes, parted))
        strings_take(&proposal->remarks,
                     string_format("No longer a hard link, but a file of its own: %s.", buf_string(&names)));
}

static struct undo_landing landing_describe(struct proposal *proposal)
{
    return (struct undo_landing){.changes = repository_lands(proposal->git) ? &proposal->with_git : &proposal->changes,
                                 .forecast = &proposal->forecast,
                                 .step = &proposal->step,
                                 .by_tool = proposal->kind == PROPOSAL_EDIT,
                                 .of_draft = proposal->kind == PROPOSAL_DRAFT,
                                 .restoration = proposal->kind == PROPOSAL_RESTORATION ? &proposal->restoration : NULL,
                                 .remarks = &proposal->remarks};
}

static void landing_conclude(struct proposal *proposal)
{
    const struct undo_landing landing = landing_describe(proposal);
    struct error err;
    if (landing.changes->count && !undo_land_settle(&proposal->lock.store, &landing, true, &err))
        report_notice(proposal->landing, "warning", "The undo data could not be tidied: %s", err.message);
    struct tree *tree = proposal->tree;
    bool folded = !landing.restoration && (proposal->drafted.count || repository_needs_fold(proposal->git));
    if (folded && !upkeep_follow(tree, proposal->git != NULL, proposal->step.limits, &err))
        report_notice(proposal->landing, "warning", "The draft's undo data could not be tidied: %s", err.message);
    landing_remark_on_hard_links(proposal);
    for (size_t i = 0; i < proposal->remarks.count; i++)
        report_notice(proposal->landing, "warning", "%s", proposal->remarks.items[i]);
    if (proposal->conclude)
        proposal->conclude(proposal);
    landing_reply(proposal, NULL, NULL);
}

static bool landing_touches_git(const struct changes *changes)
{
    for (size_t i = 0; i < changes->count; i++) {
        const struct place *place = &changes->items[i].place;
        if (place->root > 0 || view_is_caseless(view_slice(view_of(place->name), 0, VIEW(".git/").len), ".git/"))
            return true;
    }
    return false;
}

/* Git's files are derived only now, so that nothing which the person's git has rewritten meanwhile is in the way. A
 * step whose git changes cannot land is kept whole, since its files go with them. */
static bool landing_add_git(struct proposal *proposal, struct error *err)
{
    const struct changes *files = &proposal->changes;
    const struct changes *git = repository_prepare(proposal->git, err);
    if (!git && (proposal->kind == PROPOSAL_DRAFT || err->kind != ERROR_STALE))
        return error_prefix(err, "nothing was landed");
    if (!git) {
        strings_take(&proposal->remarks, string_format("The step waits in the draft, because %s.", err->message));
        return division_keep_back(proposal, err);
    }
    proposal->with_git =
        (struct changes){memory_new(files->count + git->count + 1, sizeof *files->items), files->count + git->count};
    for (size_t i = 0; i < proposal->with_git.count; i++)
        proposal->with_git.items[i] = i < files->count ? files->items[i] : git->items[i - files->count];
    undo_foresee_more(&proposal->forecast, &proposal->with_git, files->count);
    return true;
}

/* The real tree comes first. Once that has changed the step stands, so a draft that cannot follow is only a warning. */
static bool landing_change_both(struct proposal *proposal, const struct undo_landing *landing, const char *overtaken,
                                struct error *err)
{
    struct tree *tree = proposal->tree;
    bool from_draft = proposal->kind == PROPOSAL_DRAFT;
    if (from_draft && (tree->draft->manifest.serial != proposal->serial ||
                       selection_must_wait(tree, json_get(proposal->order, "op"))))
        return error_set(err, ERROR_STALE, "nothing was landed, because the draft changed or came into use meanwhile");
    if (!division_check(proposal, err) || (overtaken && !overtaking_keep_back(proposal, overtaken, err)))
        return false;
    if (from_draft || (proposal->kind == PROPOSAL_COMMAND && proposal->approved))
        build_times_stamp(tree, &proposal->changes);
    else if (proposal->kind == PROPOSAL_COMMAND)
        build_times_stamp_step(tree, &proposal->changes, proposal->recoverable ? 0 : proposal->since_ns);
    if (from_draft)
        build_times_age_output(tree, &proposal->changes);
    if (repository_lands(proposal->git) && !landing_add_git(proposal, err))
        return false;
    bool landed = !landing->changes->count || undo_land(tree, &proposal->lock.store, landing, err);
    repository_conclude(proposal->git, landed, &proposal->remarks);
    if (!landed)
        return false;
    bool followed = from_draft || division_fold(proposal, err);
    if (repository_lands(proposal->git) && !proposal->kept_back)
        repository_note_landed(tree);
    if (from_draft)
        followed = selection_settle(tree, &proposal->changes, proposal->mode, err);
    if (!followed && landing->changes->count) {
        strings_take(&proposal->remarks, string_format("The draft could not be brought up to date: %s.", err->message));
        buf_free(&proposal->drafted_words);
    }
    return followed || landing->changes->count;
}

static bool landing_change(struct proposal *proposal, const struct undo_landing *landing, struct error *err)
{
    struct tree *tree = proposal->tree;
    if (proposal->kind == PROPOSAL_RESTORATION)
        return undo_restore_land(proposal, landing, err);
    const char *overtaken = overtaking_find(proposal);
    if (proposal->kind != PROPOSAL_DRAFT && !proposal->drafted.count && !proposal->git && !overtaken)
        return landing_change_both(proposal, landing, NULL, err);
    if (!workspace_check_unmoved(tree->workspace, err) ||
        !drafting_lock(tree, proposal->drafted.count > 0 || overtaken, err))
        return false;
    bool changed = landing_change_both(proposal, landing, overtaken, err);
    drafting_unlock(tree);
    /* The screen hears what is left before it hears that the landing is over. */
    if (proposal->kind == PROPOSAL_DRAFT)
        telling_flush(tree);
    return changed;
}

static void landing_perform(struct proposal *proposal)
{
    const struct undo_landing landing = landing_describe(proposal);
    struct error err;
    proposal->offered = false;
    if (proposal->forecast.warning.len && !proposal->approved)
        report_notice(proposal->landing, "warning", "%.*s",
                      VIEW_ARGS(view_trim(buf_view(&proposal->forecast.warning))));
    if (landing_touches_git(&proposal->changes) || proposal->git)
        workspace_settle_tracked(proposal->tree->workspace);
    /* A job's layer stays whole until its work is safe, so that it can be harvested again. */
    struct mirror *mirror = mirrors_find(proposal->tree, json_integer(proposal->order, "permit", 0));
    proposal->recoverable = mirror_is_recoverable(mirror);
    for (size_t i = 0; proposal->recoverable && i < proposal->changes.count; i++)
        proposal->changes.items[i].source_movable = false;
    if (!landing_change(proposal, &landing, &err)) {
        landing_reply(proposal, &err, NULL);
        return;
    }
    mirror_forget(mirror);
    cJSON *report = message_new("landed");
    undo_step_write(report, &proposal->step, !landing.restoration && undo_land_has_record(&landing));
    if (proposal->kept_back)
        json_set_bool(report, "drafted", true);
    if ((proposal->drafted.count || proposal->git) && !landing.restoration && proposal->mode != MODE_DRAFT &&
        selection_has_any(proposal->tree, proposal->mode))
        json_set_bool(report, "waits", true);
    task_report(proposal->landing, report, VIEW(""));
    proposal->recorded = landing_conclude;
}

static void landing_on_locked(void *context, const struct error *failure)
{
    struct proposal *proposal = context;
    struct error err;
    if (failure) {
        error_format(&err, failure->kind, "nothing was changed: %s", failure->message);
        landing_reply(proposal, &err, NULL);
    } else if (proposal->lock.waited) {
        landing_reply(proposal, NULL, undo_lock_ask_again());
    } else {
        landing_perform(proposal);
    }
}

static void landing_on_message(void *context, struct message *message)
{
    struct proposal *proposal = context;
    if (message_is(message, "recorded") && proposal->recorded)
        proposal->recorded(proposal);
    else
        undo_lock_hear(&proposal->lock, message);
}

void landing_serve(void *context, struct task *task, struct message *order)
{
    struct proposal *proposal = proposal_find(context, json_integer(order->json, "permit", 0));
    if (!proposal || (int64_t)proposal->reported != json_integer(order->json, "count", -1)) {
        struct error err;
        error_format(&err, ERROR_FAILED, "nothing was changed: the changes that were judged are no longer there");
        task_reply(task, &err, NULL, VIEW(""));
        return;
    }
    /* An edit that is asked for in plan mode skips the checks of the file, since it is bound to be refused. */
    if (json_true(proposal->order, "plan")) {
        task_reply(task,
                   &(struct error){ERROR_STALE, "nothing was changed: this was asked for in plan mode; ask again"},
                   NULL, VIEW(""));
        return;
    }
    proposal->landing = task;
    proposal->approved = json_true(order->json, "approved");
    task_listen(task, landing_on_message, proposal);
    proposal->lock =
        (struct undo_lock){.tree = context, .task = task, .locked = landing_on_locked, .context = proposal};
    if (proposal->changes.count || proposal->restoration.reverts.count || repository_lands(proposal->git))
        undo_lock_take(&proposal->lock, order->json);
    else
        landing_perform(proposal);
}

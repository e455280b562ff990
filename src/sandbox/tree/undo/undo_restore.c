#include "sandbox/tree/undo/undo_restore.h"

#include "core/base/escape.h"
#include "sandbox/tree/changes/omission.h"
#include "sandbox/tree/changes/report.h"
#include "sandbox/tree/draft/telling.h"
#include "sandbox/tree/undo/undo_choice.h"
#include "sandbox/tree/undo/undo_plan.h"
#include "sandbox/tree/undo/undo_split.h"
#include "sandbox/tree/workspace/change.h"

static size_t restore_list_changes(struct buf *text, const struct changes *changes)
{
    size_t count = 0;
    for (const struct change *change = changes->items; change != END_OF(changes->items, changes->count); change++) {
        if (!change->drafted && change_is_touch(change))
            continue;
        buf_append_string(text, change->after.kind == NODE_ABSENT ? "\n  removed  " : "\n  restored ");
        utf8_escape(text, view_of(change->place.name), ESCAPE_LINE);
        buf_format(text, "%s%s", change->place.folder ? "/" : "", change->drafted ? " (in the draft)" : "");
        count++;
    }
    return count;
}

static void restore_tell(const struct proposal *proposal, struct task *task)
{
    const struct undo_record *restoration = &proposal->restoration;
    if (!restoration->label) {
        report_notice(task, "info", "No file has changed since then.");
        return;
    }
    AUTO_BUF struct buf list = {0};
    size_t count = restore_list_changes(&list, &proposal->changes);
    count += restore_list_changes(&list, &proposal->drafted);
    AUTO_FREE char *text =
        string_format("%s %s%s: %zu %s%s.", restoration->kind == UNDO_UNDO ? "Undid" : "Redid", restoration->label,
                      restoration->reverts.count ? "" : " in the draft", count, count == 1 ? "change" : "changes",
                      proposal->in_drafts.git ? ", and git's refs and index" : "");
    for (size_t i = 0; i < proposal->caveats.count; i++)
        report_notice(task, "warning", "%s", proposal->caveats.items[i]);
    if (json_true(proposal->order, "headless"))
        report_words(task, text, buf_string(&list), "");
    else
        report_notice(task, "info", "%s", text);
}

static void restore_conclude(struct proposal *proposal)
{
    restore_tell(proposal, proposal->landing);
}

size_t undo_restore_report(struct proposal *proposal)
{
    CLEANUP(survey_free) struct survey survey = {0};
    if (!proposal->drafted.count)
        return 0;
    survey_take(&survey, proposal->tree, &proposal->drafted, false);
    /* Beside changes that ask, these would look as if they were to land too. */
    proposal->drafted_summary = survey_summarise(&survey);
    for (size_t i = 0; proposal->changes.count && i < proposal->drafted.count; i++)
        survey.remarks[i].showing = SHOWN_IMPLIED;
    report_changes(proposal->task, &proposal->drafted, &survey);
    return proposal->drafted.count;
}

void undo_restore_warn(struct buf *warning, const struct changes *changes)
{
    AUTO_FREE bool *unseen = memory_new(changes->count + 1, sizeof *unseen);
    AUTO_BUF struct buf names = {0};
    for (size_t i = 0; i < changes->count; i++)
        unseen[i] = changes->items[i].unseen;
    if (omission_name(&names, changes, unseen))
        buf_format(warning,
                   "This goes back to a version of %s from between two steps that landed together, which your files "
                   "have never had.",
                   buf_string(&names));
}

/* An undo that changes no real file is still recorded, so that the next one reaches the step before. Once the real tree
 * has changed the undo stands, and a draft that cannot follow is left for another. */
bool undo_restore_land(struct proposal *proposal, const struct undo_landing *landing, struct error *err)
{
    struct tree *tree = proposal->tree;
    const struct undo_store *store = &proposal->lock.store;
    const struct undo_record *record = &proposal->restoration;
    if (!undo_drafts_check(&proposal->in_drafts, tree, err))
        return false;
    if (proposal->changes.count ? !undo_land(tree, store, landing, err)
                                : record->reverts.count && !undo_record_fileless(store, &proposal->step, record, err))
        return false;
    bool followed = undo_drafts_commit(&proposal->in_drafts, tree, &proposal->caveats, err);
    telling_catch_up(tree);
    if (followed || !proposal->changes.count)
        return followed;
    strings_take(&proposal->caveats, string_format("What the draft holds of it stays as it is: %s.", err->message));
    changes_free(&proposal->drafted);
    return true;
}

static bool restore_pass_over(struct proposal *proposal, bool direct, struct error *err)
{
    const struct undo_record *record = &proposal->restoration;
    if (!undo_restore_land(proposal, NULL, err))
        return false;
    return !direct || json_true(json_get(proposal->order, "op"), "conversation") ||
           error_set(err, ERROR_FAILED,
                     "%s cannot be undone: a direct command changed the files, and no copies were kept. Another undo "
                     "takes back the step before it",
                     record->label);
}

static bool restore_plan(struct proposal *proposal, struct error *err)
{
    const struct undo_store *store = &proposal->lock.store;
    AUTO_UNDO_LOG struct undo_log log = {0};
    struct undo_plan plan = {0};
    bool direct = false;
    if (!undo_store_load(store, &log, err))
        return false;
    undo_split(&log);
    bool planned = undo_drafts_add_records(&log, proposal->tree, undo_reaches_all_drafts(proposal->order), err) &&
                   undo_choose(&proposal->restoration, &direct, proposal->order, &log, err) &&
                   undo_drafts_plan(&proposal->in_drafts, &proposal->drafted, proposal->tree, &log, &proposal->step,
                                    &proposal->restoration, err) &&
                   undo_plan_make(&plan, proposal->tree, store, &log, &proposal->step, &proposal->restoration, err);
    proposal->changes = plan.changes;
    proposal->caveats = plan.remarks;
    if (direct)
        strings_add(&proposal->caveats, "What a direct command changed cannot be undone, and stays.");
    return planned && (plan.changes.count + proposal->drafted.count > 0 || restore_pass_over(proposal, direct, err));
}

static void restore_on_locked(void *context, const struct error *failure)
{
    struct proposal *proposal = context;
    struct error err;
    if (failure) {
        proposal_end(proposal, failure, NULL);
    } else if (proposal->lock.waited) {
        proposal_end(proposal, NULL, undo_lock_ask_again());
    } else if (!restore_plan(proposal, &err)) {
        proposal_end(proposal, &err, NULL);
    } else if (proposal->changes.count + proposal->drafted.count == 0) {
        restore_tell(proposal, proposal->task);
        proposal_end(proposal, NULL, NULL);
    } else {
        undo_lock_release(&proposal->lock);
        proposal_offer(proposal);
    }
}

void undo_restore_serve(void *context, struct task *task, struct message *order)
{
    struct proposal *proposal = proposal_new(context, task, order, PROPOSAL_RESTORATION);
    proposal->conclude = restore_conclude;
    proposal->lock =
        (struct undo_lock){.tree = context, .task = task, .locked = restore_on_locked, .context = proposal};
    undo_lock_take(&proposal->lock, proposal->order);
}

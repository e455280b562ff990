#include "sandbox/tree/undo/undo_restore.h"

#include "core/base/escape.h"
#include "sandbox/tree/changes/proposal.h"
#include "sandbox/tree/changes/report.h"
#include "sandbox/tree/undo/undo_choice.h"
#include "sandbox/tree/undo/undo_land.h"
#include "sandbox/tree/undo/undo_plan.h"
#include "sandbox/tree/workspace/change.h"

static void restore_list_changes(struct buf *text, const struct changes *changes)
{
    for (size_t i = 0; i < changes->count; i++) {
        const struct change *change = &changes->items[i];
        if (change_is_touch(change))
            continue;
        buf_append_string(text, change->after.kind == NODE_ABSENT ? "\n  removed  " : "\n  restored ");
        utf8_escape(text, view_of(change->place.name), ESCAPE_LINE);
        buf_append_string(text, change->place.folder ? "/" : "");
    }
}

static void restore_tell(const struct proposal *proposal, struct task *task)
{
    const struct changes *changes = &proposal->changes;
    if (!proposal->restoration.reverts.count) {
        report_notice(task, "info", "No file has changed since then.");
        return;
    }
    AUTO_BUF struct buf text = {0};
    size_t count = 0;
    for (size_t i = 0; i < changes->count; i++)
        count += !change_is_touch(&changes->items[i]);
    buf_format(&text, "%s %s: %zu %s.", proposal->restoration.kind == UNDO_UNDO ? "Undid" : "Redid",
               proposal->restoration.label, count, count == 1 ? "change" : "changes");
    for (size_t i = 0; i < proposal->caveats.count; i++)
        report_notice(task, "warning", "%s", proposal->caveats.items[i]);
    if (!json_true(proposal->order, "headless")) {
        report_notice(task, "info", "%s", buf_string(&text));
        return;
    }
    restore_list_changes(&text, changes);
    report_words(task, "", buf_string(&text), "");
}

static void restore_conclude(struct proposal *proposal)
{
    restore_tell(proposal, proposal->landing);
}

/* An undo that changes no file is still recorded, so that the next one reaches the step before. */
static bool restore_pass_over(const struct proposal *proposal, bool direct, struct error *err)
{
    const struct undo_record *record = &proposal->restoration;
    if (record->reverts.count && !undo_record_fileless(&proposal->lock.store, &proposal->step, record, err))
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
    bool planned = undo_store_load(store, &log, err) &&
                   undo_choose(&proposal->restoration, &direct, proposal->order, &log, err) &&
                   undo_plan_make(&plan, proposal->tree, store, &log, &proposal->step, &proposal->restoration, err);
    proposal->changes = plan.changes;
    proposal->caveats = plan.remarks;
    if (direct)
        strings_add(&proposal->caveats, "What a direct command changed cannot be undone, and stays.");
    return planned && (plan.changes.count > 0 || restore_pass_over(proposal, direct, err));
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
    } else if (proposal->changes.count == 0) {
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

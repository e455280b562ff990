#include "sandbox/tree/workspace/land.h"

#include "core/os/file.h"
#include "sandbox/tree/workspace/keep.h"
#include "sandbox/tree/workspace/moved.h"
#include "sandbox/tree/workspace/recover.h"
#include "sandbox/tree/workspace/refill.h"
#include "sandbox/tree/workspace/stage.h"

static void choose_kept(struct steps *steps, const struct scheduled *items, size_t count,
                        const struct landing_setup *setup)
{
    for (const struct scheduled *item = items; setup->keep && item < items + count; item++) {
        const struct node *old = &item->change->before;
        if (item->departure == NOT_FOUND || old->kind == NODE_FOLDER || !old->digest.hex[0] || item->change->unkept)
            continue;
        steps->items[item->departure].kept = old->digest;
        if (!steps->keep)
            steps->keep = string_copy(setup->keep);
    }
}

static bool stage_arrival(struct steps *steps, const struct scheduled *item, struct error *err)
{
    struct step *step = &steps->items[item->arrival];
    if (step->kind == STEP_FOLDER)
        return stage_folder(step, item->change->attributes, err);
    return stage_content(step, item->change, !steps_are_many(steps), err);
}

static bool stage(struct steps *steps, const struct scheduled *items, size_t count, struct error *err)
{
    if (steps->keep && !folder_create(steps->keep, err))
        return false;
    for (const struct scheduled *item = items; item < items + count; item++) {
        if (item->departure != NOT_FOUND && steps->items[item->departure].kept.hex[0] && !keep_old(steps, item, err))
            return false;
        if (item->arrival != NOT_FOUND && !stage_arrival(steps, item, err))
            return false;
    }
    /* The missing parents, which no change names. */
    for (struct step *step = steps->items; step < steps->items + steps->count; step++)
        if (step->kind == STEP_FOLDER && !step->staged && !stage_folder(step, NULL, err))
            return false;
    return true;
}

/* Each phase is recorded only when the work before it is on disk. */
static bool commit(struct ledger *ledger, const struct scheduled *items, size_t count, struct error *err)
{
    struct steps *steps = &ledger->steps;
    return stage(steps, items, count, err) && steps_sync(steps, err) && ledger_advance(ledger, err) &&
           steps_take(steps, err) && steps_sync(steps, err) && ledger_advance(ledger, err);
}

/* Every move changes a folder's time, so these come last, and with them the files that only got a time or a mode. Those
 * keep their inode, owner and attributes. A time that cannot be set is no reason to take a landing back. */
static void set_times(const struct scheduled *items, size_t count)
{
    for (const struct scheduled *item = items; item < items + count; item++)
        if (item->change->after.kind == NODE_FOLDER || item->stays)
            (void)!stage_time(item->root, item->change->place.relative, item->change);
}

bool workspace_land(struct workspace *workspace, const struct changes *changes, const struct landing_setup *setup,
                    struct error *err)
{
    CLEANUP(ledger_close) struct ledger ledger = {.change_count = changes->count};
    AUTO_FREE struct scheduled *items = memory_new(changes->count + 1, sizeof *items);
    random_fill(&ledger.steps.token, sizeof ledger.steps.token);
    if (!workspace_check_unmoved(workspace, err) || !schedule_changes(&ledger.steps, items, workspace, changes, err))
        return false;
    refill_choose(items, changes->count, &workspace->layout);
    choose_kept(&ledger.steps, items, changes->count, setup);
    /* Once the journal says so the landing has happened, whatever fails afterwards. */
    bool landed = !ledger.steps.count ||
                  (ledger_begin(&ledger, setup->journals, &workspace->layout, err) &&
                   commit(&ledger, items, changes->count, err)) ||
                  ledger.phase == PHASE_DONE;
    if (landed)
        refill_all(&ledger.steps, items, changes->count, setup->remarks);
    struct error trouble;
    if (recover_settle(&ledger, &trouble))
        ledger_remove(&ledger);
    else if (!landed)
        error_format_prefix(err, "part of the change may remain until Holdfast next starts here (%s)", trouble.message);
    if (landed)
        set_times(items, changes->count);
    else if (ledger.conflicts.count)
        error_format_prefix(err, "%s was changed meanwhile and is left as it is", ledger.conflicts.items[0]);
    return landed;
}

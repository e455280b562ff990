#include "sandbox/tree/workspace/land.h"

#include "core/os/file.h"
#include "sandbox/tree/workspace/keep.h"
#include "sandbox/tree/workspace/moved.h"
#include "sandbox/tree/workspace/recover.h"
#include "sandbox/tree/workspace/refill.h"
#include "sandbox/tree/workspace/stage.h"

static bool land_wants_copy(const struct scheduled *item)
{
    const struct node *old = &item->change->before;
    return (item->departure != NOT_FOUND || item->target) && old->kind != NODE_FOLDER && old->digest.hex[0] &&
           !item->change->unkept;
}

static void land_choose_kept(struct steps *steps, const struct scheduled *items, size_t count,
                             const struct landing_setup *setup)
{
    for (const struct scheduled *item = items; setup->keep && item != END_OF(items, count); item++) {
        if (!land_wants_copy(item))
            continue;
        if (item->departure != NOT_FOUND)
            steps->items[item->departure].kept = item->change->before.digest;
        if (!steps->keep)
            steps->keep = string_copy(setup->keep);
    }
}

static bool land_stage_arrival(struct steps *steps, const struct scheduled *item, struct error *err)
{
    struct step *step = &steps->items[item->arrival];
    if (step->kind == STEP_FOLDER)
        return stage_folder(step, item->change->attributes, err);
    return stage_content(step, item->change, !steps_are_many(steps), err);
}

static bool land_stage(struct steps *steps, const struct scheduled *items, size_t count, struct error *err)
{
    if (steps->keep && !folder_create(steps->keep, err))
        return false;
    for (const struct scheduled *item = items; item != END_OF(items, count); item++) {
        if (steps->keep && land_wants_copy(item) && !keep_old(steps, item, err))
            return false;
        if (item->arrival != NOT_FOUND && !land_stage_arrival(steps, item, err))
            return false;
    }
    /* The missing parents, which no change names. */
    for (struct step *step = steps->items; step != END_OF(steps->items, steps->count); step++)
        if (step->kind == STEP_FOLDER && !step->staged && !stage_folder(step, NULL, err))
            return false;
    return true;
}

/* Each phase is recorded only when the work before it is on disk. */
static bool land_commit(struct landing_journal *journal, const struct scheduled *items, size_t count, struct error *err)
{
    struct steps *steps = &journal->steps;
    return land_stage(steps, items, count, err) && steps_sync(steps, err) && landing_journal_advance(journal, err) &&
           steps_take(steps, err) && steps_sync(steps, err) && landing_journal_advance(journal, err);
}

/* A file that went with its folder gets the time that a new one would have, so that builds see no difference. */
static void land_set_carried_time(const struct scheduled *item)
{
    struct timespec wanted = item->change->modified;
    struct timespec had = status_modified(&item->origin->seen);
    if (!wanted.tv_sec && !wanted.tv_nsec)
        wanted.tv_nsec = UTIME_NOW;
    if (wanted.tv_sec != had.tv_sec || wanted.tv_nsec != had.tv_nsec)
        (void)!stage_time(&(struct step){.root = item->root}, item->change->place.relative,
                          &(struct change){.modified = wanted});
}

/* Every move changes a folder's time, so these come last, and with them the files that only got a time or a mode. Those
 * keep their inode, owner and attributes. A time that cannot be set is no reason to take a landing back. */
static void land_set_times(const struct scheduled *items, size_t count)
{
    for (const struct scheduled *item = items; item != END_OF(items, count); item++)
        if (item->change->after.kind == NODE_FOLDER || item->stays)
            (void)!stage_time(&(struct step){.root = item->root}, item->change->place.relative, item->change);
        else if (item->origin)
            land_set_carried_time(item);
}

bool workspace_land(struct workspace *workspace, const struct changes *changes, const struct landing_setup *setup,
                    struct error *err)
{
    CLEANUP(landing_journal_close)
    struct landing_journal journal = {.change_count = changes->count, .steps.deputy = workspace->deputy};
    AUTO_FREE struct scheduled *items = memory_new(changes->count + 1, sizeof *items);
    random_fill(&journal.steps.token, sizeof journal.steps.token);
    if (!workspace_check_unmoved(workspace, err))
        return false;
    staging_open(&journal.steps.staging, setup->staging, &workspace->layout, changes);
    if (!schedule_changes(&journal.steps, items, workspace, changes, err)) {
        staging_tidy(&journal.steps.staging, journal.steps.token);
        return false;
    }
    refill_choose(items, changes->count, &workspace->layout);
    land_choose_kept(&journal.steps, items, changes->count, setup);
    /* Once the journal says so the landing has happened, whatever fails afterwards. */
    bool landed = !journal.steps.count ||
                  (landing_journal_begin(&journal, setup->journals, &workspace->layout, err) &&
                   land_commit(&journal, items, changes->count, err)) ||
                  journal.phase == PHASE_DONE;
    if (landed)
        refill_all(&journal.steps, items, changes->count, setup->remarks);
    struct error trouble;
    if (recover_settle(&journal, &trouble))
        landing_journal_remove(&journal);
    else if (!landed)
        error_format_prefix(err, "part of the change may remain until Holdfast next starts here (%s)", trouble.message);
    if (landed)
        land_set_times(items, changes->count);
    else if (journal.conflicts.count)
        error_format_prefix(err, "%s was changed meanwhile and is left as it is", journal.conflicts.items[0]);
    return landed;
}

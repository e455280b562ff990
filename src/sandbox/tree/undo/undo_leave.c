#include "sandbox/tree/changes/omission.h"
#include "sandbox/tree/undo/undo_forecast.h"
#include "sandbox/tree/undo/undo_targets.h"
#include "sandbox/tree/workspace/change.h"
#include "sandbox/tree/workspace/use.h"

#include <stdlib.h>

/* A mark for each target: whether it has this fate. The caller frees it. */
static bool *leave_marks(const struct targets *targets, enum fate fate)
{
    bool *marks = memory_new(targets->changes.count + 1, sizeof *marks);
    for (size_t i = 0; i < targets->changes.count; i++)
        marks[i] = targets->items[i].fate == fate;
    return marks;
}

static void leave_marked(struct targets *targets, const bool *left, enum fate fate)
{
    for (size_t i = 0; i < targets->changes.count; i++)
        if (left[i] && target_is_going_back(&targets->items[i]))
            targets->items[i].fate = fate;
}

static void leave_dependents(struct targets *targets)
{
    AUTO_FREE bool *left = memory_new(targets->changes.count + 1, sizeof *left);
    for (size_t i = 0; i < targets->changes.count; i++)
        left[i] = !target_is_going_back(&targets->items[i]);
    omission_add_dependents(left, &targets->changes);
    leave_marked(targets, left, FATE_COMPANION);
}

/* Output that was made again since, or whose copies gave way, stays as it is, and so does the output beside it. */
static bool leave_rebuilt(struct targets *targets, const struct survey *survey, struct error *err)
{
    size_t count = targets->changes.count;
    AUTO_FREE bool *left = memory_new(count + 1, sizeof *left);
    AUTO_FREE bool *output = memory_new(count + 1, sizeof *output);
    for (size_t i = 0; i < count; i++) {
        struct target *target = &targets->items[i];
        output[i] = target->rank == RANK_OUTPUT;
        if (target->fate == FATE_CONFLICT &&
            (target->rank != RANK_OWN || survey_is_disposable(targets->changes.items[i].place.name, false)))
            target->fate = FATE_REBUILT;
        left[i] = target->fate == FATE_REBUILT || (target->fate == FATE_UNKEPT && output[i]);
    }
    AUTO_FREE bool *conflicts = leave_marks(targets, FATE_CONFLICT);
    AUTO_BUF struct buf names = {0};
    if (omission_name(&names, &targets->changes, conflicts))
        return error_set(err, ERROR_STALE,
                         "conflict: later edits to %s cannot be merged, so nothing was changed. Take those edits back, "
                         "or move the files away to leave them out, and try again",
                         buf_string(&names));
    omission_add_companions(left, survey, output);
    leave_marked(targets, left, FATE_COMPANION);
    return true;
}

/* A step can be undone only once. So where a writer holds up anything but output, it waits for another try. */
static bool leave_written(struct targets *targets, const struct survey *survey, struct error *err)
{
    struct changes *changes = &targets->changes;
    AUTO_FREE bool *left = memory_new(changes->count + 1, sizeof *left);
    const char *written = NULL;
    workspace_find_use(targets->tree->workspace, changes);
    for (size_t i = 0; i < changes->count; i++) {
        const struct target *target = &targets->items[i];
        left[i] = changes->items[i].use.written && (target_is_going_back(target) || target->fate == FATE_REBUILT);
        if (left[i] && (!written || (target_is_going_back(target) && target->rank != RANK_OUTPUT)))
            written = changes->items[i].place.name;
    }
    omission_add_companions(left, survey, NULL);
    for (size_t i = 0; written && i < changes->count; i++) {
        struct target *target = &targets->items[i];
        if (!left[i] || !target_is_going_back(target))
            continue;
        if (target->rank != RANK_OUTPUT)
            return change_refuse_written(written, err);
        target->fate = changes->items[i].use.written ? FATE_WRITTEN : FATE_COMPANION;
    }
    return true;
}

/* Content that cannot come back may live on in a file that the steps added, such as an archive. */
static void leave_possible_copies(struct targets *targets)
{
    bool lost = false;
    for (size_t i = 0; i < targets->changes.count; i++)
        lost |= targets->items[i].fate == FATE_UNKEPT && targets->items[i].rank != RANK_OUTPUT;
    struct map returning = {0};
    for (size_t i = 0; lost && i < targets->changes.count; i++)
        if (target_is_going_back(&targets->items[i]) && targets->changes.items[i].after.digest.hex[0])
            (void)map_slot(&returning, view_of(targets->changes.items[i].after.digest.hex));
    for (size_t i = 0; lost && i < targets->changes.count; i++) {
        const struct change *change = &targets->changes.items[i];
        if (target_is_going_back(&targets->items[i]) && change->before.kind == NODE_FILE &&
            change->after.kind != NODE_FILE && !map_has(&returning, view_of(change->before.digest.hex)))
            targets->items[i].fate = FATE_ONLY_COPY;
    }
    map_free(&returning, NULL);
}

/* Forecasts the landing of the targets that still go back. Returns whether any of them has to stay after all. */
static bool leave_unkeepable(struct targets *targets, const struct survey *survey, const struct undo_step *step)
{
    size_t count = targets->changes.count;
    AUTO_FREE struct change *borrowed = memory_new(count + 1, sizeof *borrowed);
    AUTO_FREE struct remark *remarks = memory_new(count + 1, sizeof *remarks);
    struct changes going = {borrowed, 0};
    for (size_t i = 0; i < count; i++) {
        if (!target_is_going_back(&targets->items[i]))
            continue;
        remarks[going.count] = survey->remarks[i];
        borrowed[going.count++] = targets->changes.items[i];
    }
    CLEANUP(undo_forecast_free) struct undo_forecast forecast = {0};
    undo_foresee(&forecast, targets->tree, step, &going, &(struct survey){.changes = &going, .remarks = remarks});
    bool any = false;
    for (size_t i = 0, at = 0; i < count; i++) {
        if (!target_is_going_back(&targets->items[i]))
            continue;
        struct change *change = &targets->changes.items[i];
        *change = borrowed[at++];
        /* Another user's file asks, since that is the person's to decide. */
        if (change->irreversible && change->unkept && !forecast.items[at - 1].moved) {
            targets->items[i].fate = FATE_NO_ROOM;
            any = true;
        }
    }
    return any;
}

bool undo_leave_choose(struct targets *targets, const struct undo_step *step, struct error *err)
{
    CLEANUP(survey_free) struct survey survey = {0};
    survey_take(&survey, targets->tree, &targets->changes, true);
    if (!leave_rebuilt(targets, &survey, err) || !leave_written(targets, &survey, err))
        return false;
    leave_possible_copies(targets);
    /* What stays is no longer a place for other content to move to, so the forecast is made again. */
    do
        leave_dependents(targets);
    while (leave_unkeepable(targets, &survey, step));
    return true;
}

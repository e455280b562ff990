/* The times that restored files get, so that builds are right afterwards. A restored source must be newer than what was
 * built from its later version, and a restored product older than the sources that were edited after it was built.
 *
 * So products get their old times back, and sources the present. Where a makefile can make any file from any other,
 * some files could be either. Those get the present time, and the sources that were newer than them stay newer. */
#include "core/os/clock.h"
#include "sandbox/tree/changes/git_changes.h"
#include "sandbox/tree/changes/survey.h"
#include "sandbox/tree/undo/undo_targets.h"
#include "sandbox/tree/workspace/beneath.h"
#include "sandbox/tree/workspace/change.h"
#include "sandbox/tree/workspace/newer.h"

#include <stdlib.h>

/* A file that more sources than this were newer than is no recent product of a build. */
enum { MAX_TOUCHED = 100 };

struct timing {
    struct targets *targets;
    struct changes newer; /* the other files that are newer than one which a command changed */
    struct survey survey; /* of those */
    bool has_makefile;
    bool built_since; /* a product has been written since the oldest step */
    int64_t step_ns;  /* when that step landed */
};

struct timed_change {
    struct change *change;
    int64_t old_ns;
};

static void timing_free(struct timing *timing)
{
    survey_free(&timing->survey);
    changes_free(&timing->newer);
}

static int times_compare(const void *left_item, const void *right_item)
{
    int64_t left = ((const struct timed_change *)left_item)->old_ns;
    int64_t right = ((const struct timed_change *)right_item)->old_ns;
    return (left > right) - (left < right);
}

static bool times_is_restored_file(const struct targets *targets, size_t index)
{
    const struct change *change = &targets->changes.items[index];
    return target_is_going_back(&targets->items[index]) && change->after.kind == NODE_FILE && !git_owns(change);
}

static bool times_may_be_product(const struct targets *targets, size_t index)
{
    return times_is_restored_file(targets, index) && targets->items[index].by_command &&
           targets->items[index].fate == FATE_RESTORED && targets->changes.items[index].after.modified_ns > 0;
}

/* A configured header is ignored, and a vendored library is object code, yet a later build may have used either. */
static bool times_gets_old_time(const struct timing *timing, size_t index)
{
    bool ignored = timing->targets->items[index].rank != RANK_OWN;
    bool compiled = timing->targets->changes.items[index].after.compiled;
    if (!times_may_be_product(timing->targets, index))
        return false;
    if (!timing->has_makefile)
        return ignored;
    return timing->built_since ? ignored && compiled : ignored || compiled;
}

/* The oldest time of a file that may be a product and, with `undecided`, does not get it back. Else INT64_MAX. */
static int64_t times_find_oldest(const struct timing *timing, bool undecided)
{
    int64_t oldest_ns = INT64_MAX;
    for (size_t i = 0; i < timing->targets->changes.count; i++) {
        int64_t old_ns = timing->targets->changes.items[i].after.modified_ns;
        if (times_may_be_product(timing->targets, i) && !(undecided && times_gets_old_time(timing, i)) &&
            old_ns < oldest_ns)
            oldest_ns = old_ns;
    }
    return oldest_ns;
}

static void times_drop_restored(struct timing *timing)
{
    const struct targets *targets = timing->targets;
    AUTO_FREE bool *dropped = memory_new(timing->newer.count + 1, sizeof *dropped);
    struct map named = {0};
    for (size_t i = 0; i < targets->changes.count; i++)
        if (target_is_going_back(&targets->items[i]))
            (void)map_slot(&named, view_of(targets->changes.items[i].place.name));
    for (size_t i = 0; i < timing->newer.count; i++) {
        const char *name = timing->newer.items[i].place.name;
        dropped[i] =
            map_has(&named, view_of(name)) ||
            workspace_classify(targets->tree->workspace, &targets->tree->rules, name, false, NULL) != PATH_ORDINARY;
    }
    map_free(&named, NULL);
    changes_drop(&timing->newer, dropped);
}

static bool times_examine(const struct timing *timing, struct change *file)
{
    return undo_examine(timing->targets->tree, &file->before, &file->place, &(struct error){0}) &&
           file->before.kind == NODE_FILE;
}

static void times_look_around(struct timing *timing)
{
    struct tree *tree = timing->targets->tree;
    int64_t oldest_ns = times_find_oldest(timing, false);
    timing->has_makefile = oldest_ns != INT64_MAX && workspace_list_newer(tree->workspace, &timing->newer, oldest_ns);
    if (!timing->has_makefile)
        return;
    times_drop_restored(timing);
    struct survey survey;
    survey_take(&survey, tree, &timing->newer, true);
    timing->survey = survey;
    timing->step_ns = INT64_MAX;
    for (size_t i = 0; i < timing->targets->changes.count; i++)
        if (timing->targets->items[i].changed_ns < timing->step_ns)
            timing->step_ns = timing->targets->items[i].changed_ns;
    for (size_t i = 0; !timing->built_since && i < timing->newer.count; i++) {
        struct change *file = &timing->newer.items[i];
        timing->built_since = file->before.modified_ns > timing->step_ns &&
                              (survey.remarks[i].ignored || (times_examine(timing, file) && file->before.compiled));
    }
}

/* A product that keeps its time is at worst built again, so neither object code nor a folder of output is touched. Nor
 * is a file from after the step, which may have been built from what is now taken back. */
static void times_choose_touches(struct changes *touches, struct timing *timing, int64_t since_ns)
{
    for (size_t i = 0; i < timing->newer.count && touches->count <= MAX_TOUCHED; i++) {
        struct change *file = &timing->newer.items[i];
        if (file->before.modified_ns <= since_ns || file->before.modified_ns > timing->step_ns ||
            timing->survey.remarks[i].folder || !times_examine(timing, file) || file->before.compiled)
            continue;
        *ARRAY_PUSH(touches->items, touches->count) =
            (struct change){.place = undo_place(timing->targets->tree, file->place.name),
                            .before = file->before,
                            .after = file->before,
                            .restoring = true};
    }
    if (touches->count > MAX_TOUCHED)
        changes_free(touches);
}

/* Gives the present time to the other restored files and the touched ones, in the order of their old times. */
static void times_keep_order(const struct timing *timing, struct changes *touches)
{
    struct targets *targets = timing->targets;
    AUTO_FREE struct timed_change *order = memory_new(targets->changes.count + touches->count, sizeof *order);
    size_t count = 0;
    for (size_t i = 0; i < targets->changes.count; i++) {
        struct change *change = &targets->changes.items[i];
        if (times_is_restored_file(targets, i) && !times_gets_old_time(timing, i))
            order[count++] = (struct timed_change){change, change->after.modified_ns};
    }
    for (size_t i = 0; i < touches->count; i++)
        order[count++] = (struct timed_change){&touches->items[i], touches->items[i].before.modified_ns};
    qsort(order, count, sizeof *order, times_compare);
    int64_t now_ns = clock_wall_ms() * NS_PER_MS;
    for (size_t i = 0; i < count; i++) {
        now_ns += i > 0 && order[i].old_ns > order[i - 1].old_ns ? NS_PER_US : 0;
        order[i].change->modified = timespec_of(now_ns);
    }
}

void undo_times_choose(struct targets *targets, struct changes *touches)
{
    CLEANUP(timing_free) struct timing timing = {.targets = targets};
    times_look_around(&timing);
    for (size_t i = 0; i < targets->changes.count; i++)
        if (times_gets_old_time(&timing, i))
            targets->changes.items[i].modified = timespec_of(targets->changes.items[i].after.modified_ns);
    int64_t since_ns = times_find_oldest(&timing, true);
    if (!timing.has_makefile || since_ns == INT64_MAX)
        return;
    times_choose_touches(touches, &timing, since_ns);
    times_keep_order(&timing, touches);
}

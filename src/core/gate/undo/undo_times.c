/* A build must see a restored source as newer than what was built from its later version, and restored output as older
 * than the sources that were edited after it was built. So ignored files get their old times back, and all others get
 * the present. Where there is a makefile, one of those others may be generated too, so the files that were newer than
 * it stay newer. */
#include "core/gate/files/git_changes.h"
#include "core/gate/undo/undo_targets.h"

#include <stdlib.h>

enum { NS_PER_US = 1000, NS_PER_MS = 1000000, NS_PER_SECOND = 1000000000 };
/* A file that more files than this were newer than is no recent product of a build. */
enum { MAX_TOUCHED = 100 };

struct timed_change {
    struct change *change;
    int64_t old_ns;
};

static struct timespec times_from_ns(int64_t ns)
{
    return (struct timespec){.tv_sec = ns / NS_PER_SECOND, .tv_nsec = ns % NS_PER_SECOND};
}

static int times_compare(const void *left_item, const void *right_item)
{
    int64_t left = ((const struct timed_change *)left_item)->old_ns;
    int64_t right = ((const struct timed_change *)right_item)->old_ns;
    return (left > right) - (left < right);
}

static bool times_is_restored_file(const struct targets *targets, size_t index)
{
    return target_is_going_back(&targets->items[index]) && targets->changes.items[index].after.kind == NODE_FILE;
}

static bool times_gets_old_time(const struct targets *targets, size_t index)
{
    return targets->items[index].rank != RANK_OWN && targets->items[index].fate == FATE_RESTORED &&
           targets->changes.items[index].after.modified_ns > 0;
}

/* The span in which an edit would have made a restored file out of date. False if none can have been generated. */
static bool times_find_span(int64_t *since_ns, int64_t *until_ns, const struct targets *targets)
{
    *since_ns = INT64_MAX;
    *until_ns = INT64_MAX;
    for (size_t i = 0; i < targets->changes.count; i++) {
        const struct change *change = &targets->changes.items[i];
        if (!times_is_restored_file(targets, i) || times_gets_old_time(targets, i) || !targets->items[i].by_command ||
            change->after.modified_ns <= 0 || git_owns(change))
            continue;
        *since_ns = change->after.modified_ns < *since_ns ? change->after.modified_ns : *since_ns;
        *until_ns = targets->items[i].changed_ns < *until_ns ? targets->items[i].changed_ns : *until_ns;
    }
    return *since_ns < *until_ns;
}

static void times_drop_unrelated(struct changes *newer, const struct targets *targets)
{
    struct gate *gate = targets->gate;
    AUTO_FREE bool *dropped = memory_new(newer->count + 1, sizeof *dropped);
    struct map named = {0};
    for (size_t i = 0; i < targets->changes.count; i++)
        (void)map_slot(&named, view_of(targets->changes.items[i].place.name));
    git_mark_ignored(dropped, gate, newer);
    for (size_t i = 0; i < newer->count; i++) {
        const char *name = newer->items[i].place.name;
        dropped[i] |= map_has(&named, view_of(name)) || path_classify(&gate->rules, name, false, NULL) != PATH_ORDINARY;
    }
    map_free(&named, NULL);
    changes_drop(newer, dropped);
}

/* A file from after the step may have been built from what is now taken back, and must not come to look fresh. Since
 * names do not tell, nothing is touched if there is one. */
static void times_choose_touches(struct changes *touches, const struct targets *targets, int64_t until_ns)
{
    struct gate *gate = targets->gate;
    times_drop_unrelated(touches, targets);
    bool wanted = touches->count <= MAX_TOUCHED;
    for (struct change *touch = touches->items; wanted && touch != touches->items + touches->count; touch++) {
        wanted = undo_examine(gate, &touch->before, &touch->place, &(struct error){0}) &&
                 touch->before.kind == NODE_FILE && touch->before.modified_ns <= until_ns;
        touch->after = touch->before;
        touch->restoring = true;
    }
    if (!wanted)
        changes_free(touches);
}

/* Gives the present time to the restored files and the touched ones, in the order of their old times. */
static void times_keep_order(struct targets *targets, struct changes *touches)
{
    AUTO_FREE struct timed_change *order = memory_new(targets->changes.count + touches->count, sizeof *order);
    size_t count = 0;
    for (size_t i = 0; i < targets->changes.count; i++) {
        struct change *change = &targets->changes.items[i];
        if (times_is_restored_file(targets, i) && !times_gets_old_time(targets, i) && !git_owns(change))
            order[count++] = (struct timed_change){change, change->after.modified_ns};
    }
    for (size_t i = 0; i < touches->count; i++)
        order[count++] = (struct timed_change){&touches->items[i], touches->items[i].before.modified_ns};
    qsort(order, count, sizeof *order, times_compare);
    int64_t now_ns = clock_wall_ms() * NS_PER_MS;
    for (size_t i = 0; i < count; i++) {
        now_ns += i > 0 && order[i].old_ns > order[i - 1].old_ns ? NS_PER_US : 0;
        order[i].change->modified = times_from_ns(now_ns);
    }
}

void undo_times_choose(struct targets *targets, struct changes *touches)
{
    struct gate *gate = targets->gate;
    for (size_t i = 0; i < targets->changes.count; i++)
        if (times_is_restored_file(targets, i) && times_gets_old_time(targets, i))
            targets->changes.items[i].modified = times_from_ns(targets->changes.items[i].after.modified_ns);
    int64_t since_ns;
    int64_t until_ns;
    if (!times_find_span(&since_ns, &until_ns, targets) ||
        !gate->parts->workspace->list_newer(gate->workspace, touches, since_ns)) {
        changes_free(touches);
        return;
    }
    times_choose_touches(touches, targets, until_ns);
    times_keep_order(targets, touches);
}

#include "sandbox/tree/draft/pruning.h"

#include "core/os/file.h"
#include "sandbox/tree/draft/history.h"
#include "sandbox/tree/harvest/harvest.h"
#include "sandbox/tree/repository/keeping.h"
#include "sandbox/tree/state.h"
#include "sandbox/tree/workspace/beneath.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

/* Older steps are forgotten once the log has this much after them, so that reading it stays quick. */
#define KEPT_LOG MIB(8)

struct pruning {
    struct tree *tree;
    struct manifest *manifest;
    struct history history;
    int kept;
    int bases;
    uint64_t *bytes; /* for each revision */
    size_t first;    /* the first revision to stay */
};

static void pruning_free(struct pruning *pruning)
{
    history_free(&pruning->history);
    fd_close(&pruning->kept);
    fd_close(&pruning->bases);
    free(pruning->bytes);
}

/* A file with several names counts once in all. */
static uint64_t pruning_size(int parent, const char *name, int depth)
{
    struct stat status;
    if (depth > HARVEST_MAX_DEPTH || fstatat(parent, name, &status, AT_SYMLINK_NOFOLLOW) != 0)
        return 0;
    if (!S_ISDIR(status.st_mode))
        return (uint64_t)status.st_size / (status.st_nlink ? status.st_nlink : 1);
    AUTO_FD int folder = beneath_open(parent, name, O_DIRECTORY);
    AUTO_STRINGS struct strings leaves = {0};
    uint64_t bytes = 0;
    (void)!(folder >= 0 && fd_list(&leaves, folder, name, NULL));
    for (size_t i = 0; i < leaves.count; i++)
        bytes += pruning_size(folder, leaves.items[i], depth + 1);
    return bytes;
}

static uint64_t pruning_measure_generation(const struct manifest *manifest, const char *generation)
{
    AUTO_FREE char *path = generation && *generation ? path_join("git", generation) : NULL;
    return path ? pruning_size(manifest->lock, path, 0) : 0;
}

uint64_t pruning_measure(const struct manifest *manifest, bool git)
{
    AUTO_FREE char *name = string_format("kept/%" PRId64, manifest->stepped);
    return pruning_size(manifest->lock, name, 0) + (git ? pruning_measure_generation(manifest, manifest->git) : 0);
}

/* Whether an undo or a redo may yet need it. A step that has been undone may be redone. */
static bool pruning_matters(const struct past *past)
{
    if (past->kind == PAST_STEP)
        return !past->standing || history_is_live(past);
    return past->kind == PAST_UNDO && past->standing;
}

static bool pruning_is_of_base(const struct past_item *item)
{
    return item->before->kind == HELD_SOURCE && item->before->base.digest.hex[0];
}

/* Returns what the revision still costs. Only the copies of what has left the draft go, and output while `*output` is
 * not used up. */
static uint64_t pruning_thin(const struct pruning *pruning, const struct past *past, uint64_t *output)
{
    uint64_t bytes =
        past->git ? pruning_measure_generation(pruning->manifest, json_text(past->revision.facts, "git_before")) : 0;
    bool gives_way = *output > 0;
    for (const struct past_item *item = past->items; item != END_OF(past->items, past->revision.count); item++) {
        if (!revision_item_displaces(item->item))
            continue;
        AUTO_FREE char *object = history_object(item);
        uint64_t size = pruning_size(pruning->kept, object, 0);
        bool is_output = item->before->kind != HELD_SOURCE;
        bool goes = item->spent || !pruning_matters(past) || (is_output && gives_way);
        if (!goes || !tree_remove(pruning->kept, object, NULL))
            bytes += size;
        else if (is_output)
            *output -= size < *output ? size : *output;
    }
    return bytes;
}

/* The first revision of the newest step, or the count. */
static size_t pruning_find_newest(const struct history *history)
{
    size_t newest = history->count;
    for (size_t i = history->count; i-- > 0;)
        if (history->revisions[i].kind == PAST_STEP &&
            (newest == history->count || history_is_same_step(&history->revisions[i], &history->revisions[newest])))
            newest = i;
    return newest;
}

/* Steps may be interleaved, and none is cut in two. For each revision, this is how far its step goes. */
static size_t *pruning_find_ends(const struct history *history)
{
    size_t *ends = memory_new(history->count + 1, sizeof *ends);
    struct map last = {0};
    for (size_t i = history->count; i-- > 0;) {
        const cJSON *facts = history->revisions[i].revision.facts;
        AUTO_FREE char *step = string_format("%s %" PRId64, json_text(facts, "run"), json_integer(facts, "step", 0));
        ends[i] = i + 1;
        void **end = history->revisions[i].kind == PAST_STEP ? map_slot(&last, view_of(step)) : NULL;
        if (end && *end)
            ends[i] = *(size_t *)*end;
        else if (end)
            *end = &ends[i];
    }
    map_free(&last, NULL);
    return ends;
}

static void pruning_choose_first(struct pruning *pruning, const struct pruning_order *order)
{
    const struct history *history = &pruning->history;
    AUTO_FREE size_t *ends = pruning_find_ends(history);
    size_t limit = order->spares_newest ? pruning_find_newest(history) : history->count;
    uint64_t freed = 0;
    for (size_t i = 0, reach = 0; i < limit; i++) {
        const struct past *past = &history->revisions[i];
        bool wanted = freed < order->of_steps || past->revision.serial < order->oldest_ms ||
                      pruning->manifest->length - past->end > KEPT_LOG;
        if (pruning_matters(past) && !wanted && (reach <= i || freed == 0))
            return;
        freed += pruning->bytes[i] + (wanted && pruning_matters(past));
        reach = pruning_matters(past) ? size_max(reach, ends[i]) : reach;
        if (reach <= i + 1)
            pruning->first = i + 1;
    }
}

/* Puts one revision in place of those before `first`. */
static bool pruning_forget(const struct pruning *pruning, struct error *err)
{
    const struct history *history = &pruning->history;
    const struct past *last = &history->revisions[pruning->first - 1];
    AUTO_REVISION struct revision snapshot = revision_new("snapshot");
    snapshot.serial = last->revision.serial;
    for (const struct past *past = history->revisions; past <= last; past++) {
        json_copy_members(snapshot.facts, past->revision.facts,
                          (const char *const[]){"branch", "git", "forgotten_ms", NULL});
        if (history_is_live(past))
            json_set_integer(snapshot.facts, "forgotten_ms", past->revision.serial);
    }
    size_t position = 0;
    for (const struct map_entry *entry; (entry = map_next(&history->newest, &position));) {
        const struct held *held = history_held_before(history, entry->key, snapshot.serial + 1);
        const struct past_item *newest = entry->value;
        const struct former *former = newest->past <= last ? newest->item->former : NULL;
        if (held->kind != HELD_NONE || former)
            revision_add(&snapshot, entry->key, held, LAYER_KEEP)->former = former_copy(former);
    }
    return manifest_compact(pruning->manifest, &snapshot, last->end, err);
}

static void pruning_sweep_kept(const struct pruning *pruning)
{
    AUTO_STRINGS struct strings names = {0};
    (void)!fd_list(&names, pruning->kept, "kept", NULL);
    for (size_t i = 0; i < names.count; i++) {
        uint64_t serial = 0;
        const struct past *past =
            view_to_number(view_of(names.items[i]), &serial) ? history_find(&pruning->history, (int64_t)serial) : NULL;
        if (!past || past < pruning->history.revisions + pruning->first)
            (void)!tree_remove(pruning->kept, names.items[i], NULL);
    }
}

static void pruning_sweep_generations(const struct pruning *pruning)
{
    struct map needed = {0};
    for (size_t i = pruning->first; i < pruning->history.count; i++)
        if (pruning->history.revisions[i].git)
            (void)map_slot(&needed, view_of(json_text(pruning->history.revisions[i].revision.facts, "git_before")));
    keeping_sweep(pruning->tree, &needed);
    map_free(&needed, NULL);
}

/* Returns the bytes of those that only undo needs. */
static uint64_t pruning_sweep_bases(const struct pruning *pruning)
{
    const struct history *history = &pruning->history;
    struct map needed = {0};
    for (const struct past *past = history->revisions + pruning->first;
         past != END_OF(history->revisions, history->count); past++)
        for (size_t i = pruning_matters(past) ? past->revision.count : 0; i-- > 0;)
            if (!past->items[i].spent && pruning_is_of_base(&past->items[i]))
                (void)map_slot(&needed, view_of(past->items[i].before->base.digest.hex));
    size_t position = 0;
    for (const struct map_entry *entry; (entry = map_next(&pruning->manifest->paths, &position));) {
        struct draft_path *path = entry->value;
        *map_slot(&needed, view_of(path->held.base.digest.hex)) = path;
        if (!path->former)
            continue;
        *map_slot(&needed, view_of(path->former->base.digest.hex)) = path;
        *map_slot(&needed, view_of(path->former->now.digest.hex)) = path;
    }
    AUTO_STRINGS struct strings names = {0};
    uint64_t bytes = 0;
    (void)!fd_list(&names, pruning->bases, "bases", NULL);
    for (size_t i = 0; i < names.count; i++)
        if (!map_has(&needed, view_of(names.items[i])))
            (void)unlinkat(pruning->bases, names.items[i], 0);
        else if (!map_get(&needed, view_of(names.items[i])))
            bytes += pruning_size(pruning->bases, names.items[i], 0);
    map_free(&needed, NULL);
    return bytes;
}

bool pruning_run(struct pruning_result *result, struct tree *tree, const struct pruning_order *order, struct error *err)
{
    struct manifest *manifest = &tree->draft->manifest;
    CLEANUP(pruning_free)
    struct pruning pruning = {.tree = tree,
                              .manifest = manifest,
                              .kept = beneath_open(manifest->lock, "kept", O_DIRECTORY),
                              .bases = beneath_open(manifest->lock, "bases", O_DIRECTORY)};
    const struct history *history = &pruning.history;
    if (pruning.kept < 0 || pruning.bases < 0)
        return error_errno(err, "cannot open the draft in %s", manifest->folder);
    if (!history_load(&pruning.history, manifest, err))
        return false;
    *result = (struct pruning_result){0};
    if (!history->count)
        return true;
    uint64_t output = order->of_output;
    pruning.bytes = memory_new(history->count, sizeof *pruning.bytes);
    for (size_t i = 0; i < history->count; i++)
        pruning.bytes[i] = pruning_thin(&pruning, &history->revisions[i], &output);
    pruning_choose_first(&pruning, order);
    if (pruning.first && history->revisions[pruning.first - 1].kind != PAST_SNAPSHOT && !pruning_forget(&pruning, err))
        return false;
    pruning_sweep_kept(&pruning);
    pruning_sweep_generations(&pruning);
    result->bytes = pruning_sweep_bases(&pruning);
    for (size_t i = pruning.first; i < history->count; i++)
        result->bytes += pruning.bytes[i];
    if (pruning.first < history->count)
        result->oldest_ms = history->revisions[pruning.first].revision.serial;
    return true;
}

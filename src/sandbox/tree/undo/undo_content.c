#include "sandbox/tree/undo/undo_targets.h"

#include "sandbox/tree/workspace/change.h"
#include "sandbox/tree/workspace/node.h"

#include <stdlib.h>

/* Old content is held in memory, and checked, up to these sizes. Landing copies and checks the rest. */
#define MAX_LOADED_FILE MIB(4)
#define MAX_LOADED MIB(64)

static bool content_is_needed(const struct targets *targets, size_t index)
{
    const struct change *change = &targets->changes.items[index];
    return target_is_going_back(&targets->items[index]) && !targets->items[index].loaded &&
           (change->after.kind == NODE_FILE || change->after.kind == NODE_LINK);
}

static char *content_path(const struct tree *tree, const struct place *place)
{
    return string_format("%s/%s", tree->layout->roots[place->root].path, place->relative);
}

/* `missing` has the digests that are sought. Each that is found gets the absolute path of a file that holds it. */
static void content_search_log(struct map *missing, struct tree *tree, const struct undo_log *log)
{
    for (size_t i = log->count; i-- > 0;) {
        for (size_t at = 0; at < log->records[i].count; at++) {
            const struct undo_entry *entry = &log->records[i].entries[at];
            struct view digest = view_of(entry->after.digest.hex);
            if (!map_has(missing, digest) || map_get(missing, digest) ||
                workspace_classify(tree->workspace, &tree->rules, entry->name, false, NULL) == PATH_DENIED)
                continue;
            CLEANUP(change_free) struct change now = {.place = undo_place(tree, entry->name)};
            if (!undo_examine(tree, &now.before, &now.place, &(struct error){0}) ||
                now.before.size != entry->after.size)
                continue;
            workspace_hash(tree->workspace, &now, SIDE_BEFORE);
            if (node_same_content(&now.before, &entry->after))
                *map_slot(missing, digest) = content_path(tree, &now.place);
        }
    }
}

static void content_search(struct map *missing, const struct targets *targets, const struct undo_log *log)
{
    for (size_t i = 0; i < targets->changes.count; i++) {
        const struct change *change = &targets->changes.items[i];
        struct view digest = view_of(change->before.digest.hex);
        if (map_has(missing, digest) && !map_get(missing, digest) &&
            workspace_classify(targets->tree->workspace, &targets->tree->rules, change->place.name, false, NULL) !=
                PATH_DENIED)
            *map_slot(missing, digest) = content_path(targets->tree, &change->place);
    }
    if (missing->count)
        content_search_log(missing, targets->tree, log);
}

bool undo_content_locate(struct targets *targets, const struct undo_log *log, struct error *err)
{
    struct map missing = {0};
    for (size_t i = 0; i < targets->changes.count; i++) {
        struct change *change = &targets->changes.items[i];
        if (!content_is_needed(targets, i))
            continue;
        if (node_same_content(&change->before, &change->after))
            change->source = content_path(targets->tree, &change->place);
        else if (undo_store_size_of(targets->store, &change->after.digest) < 0)
            (void)map_slot(&missing, view_of(change->after.digest.hex));
    }
    content_search(&missing, targets, log);
    const char *lost = NULL;
    for (size_t i = 0; i < targets->changes.count; i++) {
        struct change *change = &targets->changes.items[i];
        struct view digest = view_of(change->after.digest.hex);
        if (!content_is_needed(targets, i) || change->source || !map_has(&missing, digest))
            continue;
        change->source = string_copy(map_get(&missing, digest));
        if (!change->source)
            targets->items[i].fate = FATE_UNKEPT;
        if (!change->source && targets->items[i].promised)
            lost = change->place.name;
    }
    map_free(&missing, free);
    return !lost || error_set(err, ERROR_NOT_FOUND,
                              "nothing was changed, because the old content of %s is lost: its copy is not in %s", lost,
                              targets->store->objects);
}

bool undo_content_load(struct targets *targets, struct error *err)
{
    size_t budget = MAX_LOADED;
    for (size_t i = 0; i < targets->changes.count; i++) {
        struct change *change = &targets->changes.items[i];
        if (!content_is_needed(targets, i) || change->source)
            continue;
        if (change->after.kind == NODE_FILE && change->after.size > size_min(budget, MAX_LOADED_FILE)) {
            change->source = undo_store_path(targets->store, &change->after.digest);
            continue;
        }
        budget -= size_min(budget, (size_t)change->after.size);
        if (!undo_store_get(targets->store, &change->content, &change->after, err))
            return error_prefix(err, "nothing was changed, because the old content of %s is lost", change->place.name);
    }
    return true;
}

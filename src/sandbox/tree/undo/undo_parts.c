#include "sandbox/tree/undo/undo_parts.h"

#include "core/proto/git_part.h"
#include "sandbox/tree/draft/versions.h"
#include "sandbox/tree/workspace/change.h"

#include <stdlib.h>

struct dividing {
    struct tree *tree;
    const struct undo_store *store;
    struct history history;
    struct undo_record *record;
    struct undo_sizes *copied;
    uint64_t *room;
};

/* `past` is NULL for work whose steps the draft has forgotten. */
static size_t parts_find(const struct dividing *dividing, const struct past *past)
{
    struct undo_record *record = dividing->record;
    const cJSON *facts = past ? past->revision.facts : NULL;
    size_t index = 0;
    while (index < record->part_count && (record->parts[index].step != json_integer(facts, "step", 0) ||
                                          !string_equal(record->parts[index].run, json_text(facts, "run"))))
        index++;
    if (index == record->part_count)
        *ARRAY_PUSH(record->parts, record->part_count) =
            (struct undo_part){.run = string_copy(json_text(facts, "run")),
                               .step = json_integer(facts, "step", 0),
                               .began_ms = json_integer(facts, "began_ms", 0),
                               .made_ms = past ? past->revision.serial : 0,
                               .label = string_copy(past ? json_text(facts, "label") : "earlier work in the draft"),
                               .by_tool = true};
    record->parts[index].by_tool &= json_true(facts, "tool");
    return index;
}

/* The newest of `item` and those before it that is a step's work and has yet to land, or NULL. */
static const struct past_item *parts_find_work(const struct past_item *item)
{
    while (item && !item->spent && (item->past->kind != PAST_STEP || !item->past->standing))
        item = item->earlier;
    return item && !item->spent ? item : NULL;
}

/* Output is not known by its content, so a file of it is the work of the last step that put it there. */
static const struct past *parts_find_maker(const struct dividing *dividing, const char *name)
{
    const struct past *newest = NULL;
    for (struct view start = view_of(name); start.len; start.len = path_parent_length(start)) {
        const struct past_item *item = parts_find_work(history_newest(&dividing->history, start));
        while (item && (item->item->edit == LAYER_KEEP || (name[start.len] && item->item->edit == LAYER_MODE)))
            item = parts_find_work(item->earlier);
        if (item && (!newest || item->past > newest))
            newest = item->past;
    }
    return newest;
}

static bool parts_keep(const struct dividing *dividing, const struct versions *versions, struct version *version)
{
    if (version->node.kind != NODE_FILE && version->node.kind != NODE_LINK)
        return true;
    if (undo_store_size_of(dividing->store, &version->node.digest) >= 0)
        return true;
    if (version->node.size > *dividing->room || !version_load(version, versions))
        return false;
    undo_store_put(dividing->store, &version->node.digest, buf_view(&version->text));
    *dividing->room -= version->node.size;
    dividing->copied->of[RANK_OWN] += version->node.size;
    return undo_store_size_of(dividing->store, &version->node.digest) >= 0;
}

/* What the draft had before a step, with the person's edits since then merged in. */
static bool parts_rebase(struct version *version, const struct versions *versions, const struct held *held,
                         const struct node *real)
{
    AUTO_VERSION struct version base = {.node = held->base};
    AUTO_VERSION struct version edited = {.node = *real};
    version_set(version, held_is_pending(held) ? &held->now : real);
    return !held_is_pending(held) || version_follow(version, versions, &base, &edited);
}

/* Goes back through the steps that changed a source. `landed` is what lands of each state: all, unless hunks were left
 * out. */
static void parts_divide_source(const struct dividing *dividing, struct undo_entry *entry, const struct change *change)
{
    const struct versions versions = {dividing->tree, &dividing->history, entry->name};
    AUTO_VERSION struct version drafted = {.node = manifest_held(&dividing->tree->draft->manifest, entry->name)->now};
    AUTO_VERSION struct version landed = {.node = entry->after, .loaded = !change->source};
    buf_append(&landed.text, buf_view(&change->content));
    const struct past_item *item = parts_find_work(history_newest(&dividing->history, view_of(entry->name)));
    while (item) {
        const struct past_item *earlier = parts_find_work(item->earlier);
        if (earlier && history_is_same_step(earlier->past, item->past)) {
            (void)parts_find(dividing, item->past);
            item = earlier;
            continue;
        }
        entry->part = parts_find(dividing, item->past);
        if (!earlier && !held_is_pending(item->before))
            return;
        AUTO_VERSION struct version before = {0};
        /* The new content is the base against which the person's later edits are merged. */
        (void)!(entry->version_count || parts_keep(dividing, &versions, &landed));
        entry->joined = !parts_rebase(&before, &versions, item->before, &entry->before) ||
                        !version_follow(&landed, &versions, &drafted, &before) ||
                        !parts_keep(dividing, &versions, &landed);
        if (entry->joined)
            return;
        *ARRAY_PUSH(entry->versions, entry->version_count) = (struct undo_version){entry->part, landed.node};
        version_free(&drafted);
        drafted = before;
        before = (struct version){0};
        item = earlier;
    }
    entry->part = parts_find(dividing, NULL);
}

/* Git's files go with the newest step that used git, and a folder that only leads to other changes with the oldest. */
static void parts_place_rest(const struct dividing *dividing, const bool *placed)
{
    struct undo_record *record = dividing->record;
    const struct past *newest = NULL;
    size_t oldest = 0;
    bool several = false;
    for (size_t i = 0; i < dividing->history.count; i++) {
        const struct past *past = &dividing->history.revisions[i];
        if (!history_has_git_work(past))
            continue;
        several |= newest && !history_is_same_step(past, newest);
        newest = past;
    }
    for (size_t i = 0; i < record->part_count; i++)
        oldest = record->parts[i].began_ms < record->parts[oldest].began_ms ? i : oldest;
    for (size_t i = 0; i < record->count; i++) {
        struct view directory;
        if (placed[i])
            continue;
        enum git_part part = git_part_of(record->entries[i].name, &directory);
        record->entries[i].joined = several && part == GIT_PART_REF;
        if (part != GIT_PART_NONE)
            record->entries[i].part = parts_find(dividing, newest);
        else
            record->entries[i].part = record->part_count ? oldest : parts_find(dividing, NULL);
    }
}

void undo_parts_add(struct undo_record *record, struct undo_sizes *copied, uint64_t *room, struct tree *tree,
                    const struct undo_store *store, const struct changes *changes)
{
    const struct manifest *manifest = &tree->draft->manifest;
    struct dividing dividing = {.tree = tree, .store = store, .record = record, .copied = copied, .room = room};
    struct map by_name = {0};
    AUTO_FREE bool *placed = memory_new(record->count + 1, sizeof *placed);
    for (size_t i = 0; i < changes->count; i++)
        *map_slot(&by_name, view_of(changes->items[i].place.name)) = &changes->items[i];
    /* Without a history the landing is one step of its own. */
    bool known = history_load(&dividing.history, manifest, &(struct error){0});
    for (size_t i = 0; known && i < record->count; i++) {
        struct undo_entry *entry = &record->entries[i];
        const struct change *change = map_get(&by_name, view_of(entry->name));
        placed[i] =
            change && change->place.root == 0 &&
            (manifest_held(manifest, entry->name)->kind == HELD_SOURCE || manifest_find_unit(manifest, entry->name));
        if (placed[i] && manifest_held(manifest, entry->name)->kind == HELD_SOURCE)
            parts_divide_source(&dividing, entry, change);
        else if (placed[i])
            entry->part = parts_find(&dividing, parts_find_maker(&dividing, entry->name));
    }
    if (known)
        parts_place_rest(&dividing, placed);
    map_free(&by_name, NULL);
    history_free(&dividing.history);
}

#include "sandbox/tree/draft/reversal_plan.h"

#include "core/os/descriptor.h"
#include "sandbox/tree/draft/linking.h"
#include "sandbox/tree/state.h"
#include "sandbox/tree/workspace/beneath.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

static void reversal_output_free_unit(void *value)
{
    struct unit_reversal *unit = value;
    if (!unit)
        return;
    free(unit->items);
    free(unit->copy);
    free(unit);
}

void reversal_output_free(struct reversal *reversal)
{
    map_free(&reversal->roots, reversal_output_free_unit);
}

struct unit_reversal *reversal_output_find(const struct reversal *reversal, const char *name)
{
    for (struct view start = view_of(name); reversal->roots.count && start.len; start.len = path_parent_length(start))
        if (map_get(&reversal->roots, start))
            return map_get(&reversal->roots, start);
    return NULL;
}

static void reversal_output_find_roots(struct reversal *reversal)
{
    const struct history *history = &reversal->history;
    for (const struct past *past = history->revisions; past != END_OF(history->revisions, history->count); past++)
        for (const struct past_item *item = past->items; item != END_OF(past->items, past->revision.count); item++)
            if (reversal_takes(reversal, item) &&
                (item->before->kind == HELD_OUTPUT || item->item->held.kind == HELD_OUTPUT))
                (void)map_slot(&reversal->roots, view_of(item->item->name));
    size_t position = 0;
    for (struct map_entry *entry; (entry = map_next(&reversal->roots, &position));) {
        struct view above = view_of(entry->key);
        while ((above.len = path_parent_length(above)) && !map_has(&reversal->roots, above))
            continue;
        if (above.len)
            continue;
        struct unit_reversal *unit = entry->value = memory_new(1, sizeof *unit);
        unit->name = entry->key;
    }
}

static void reversal_output_note(const struct reversal *reversal, const struct past_item *item)
{
    struct unit_reversal *unit = reversal_output_find(reversal, item->item->name);
    if (!unit)
        return;
    if (reversal_takes(reversal, item)) {
        unit->items = memory_grow(unit->items, unit->count, sizeof(const struct past_item *));
        unit->items[unit->count++] = item;
        return;
    }
    if (!unit->count || item->item->edit == LAYER_KEEP ||
        (history_is_of_source(item) && !string_equal(item->item->name, unit->name)))
        return;
    unit->overlapped |= reversal_must_keep(reversal, item);
    unit->landed |= item->past->kind == PAST_LANDING || item->past->kind == PAST_DROP;
}

/* The oldest item that says what the whole unit was before it, or NULL. */
static const struct past_item *reversal_output_find_start(const struct unit_reversal *unit)
{
    for (size_t i = 0; i < unit->count; i++) {
        const struct revision_item *item = unit->items[i]->item;
        if (string_equal(item->name, unit->name) && (!item->was || revision_item_displaces(item)))
            return unit->items[i];
    }
    return NULL;
}

static bool reversal_output_take_back(const struct reversal *reversal, const struct unit_reversal *unit,
                                      const char *copy, const struct past_item *past_item)
{
    const struct revision_item *item = past_item->item;
    AUTO_FREE char *object = history_object(past_item);
    AUTO_FREE char *name = string_format("%s%s", copy, item->name + strlen(unit->name));
    struct stat status;
    bool displaces = revision_item_displaces(item);
    if (displaces && fstatat(reversal->kept, object, &status, AT_SYMLINK_NOFOLLOW) != 0)
        return false;
    if (reversal->scratch < 0)
        return true;
    if (!item->was || displaces)
        return linking_remove(reversal->scratch, name) &&
               (!displaces || linking_copy(reversal->kept, object, reversal->scratch, name));
    AUTO_FD int folder = item->edit == LAYER_KEEP ? -1 : beneath_open(reversal->scratch, name, O_DIRECTORY);
    return folder < 0 || fchmod(folder, item->was & 07777) == 0;
}

/* Starts from what the layer has now, and takes the revisions back on that copy, newest first. */
static bool reversal_output_compose(const struct reversal *reversal, const struct unit_reversal *unit, const char *copy)
{
    const struct past_item *start = reversal_output_find_start(unit);
    const struct manifest *manifest = &reversal->tree->draft->manifest;
    struct stat status;
    if (!start && reversal->scratch >= 0 && fstatat(manifest->layer, unit->name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
        !linking_copy(manifest->layer, unit->name, reversal->scratch, copy))
        return false;
    for (size_t end = unit->count, first = end; end > 0; end = first) {
        const struct past *past = unit->items[end - 1]->past;
        while (first > 0 && unit->items[first - 1]->past == past)
            first--;
        for (size_t i = first; i < end && (!start || past <= start->past); i++)
            if (!reversal_output_take_back(reversal, unit, copy, unit->items[i]))
                return false;
    }
    return true;
}

/* Once a part of it has landed, an older version could only land again over that. It can still leave the draft. */
static bool reversal_output_may_go_back(const struct unit_reversal *unit)
{
    const struct past_item *first = unit->items[0];
    bool new = string_equal(first->item->name, unit->name) && !first->item->was;
    return !unit->overlapped && (!unit->landed || new);
}

/* A full disk fails it, since another try may do better. */
static bool reversal_output_decide(struct reversal *reversal, struct unit_reversal *unit, struct error *err)
{
    AUTO_FREE char *copy = string_format("unit-%zu", reversal->wishes.count + reversal->left.count);
    bool tried = reversal_output_may_go_back(unit);
    if (!tried || !reversal_output_compose(reversal, unit, copy)) {
        if (tried && (errno == ENOSPC || errno == EDQUOT))
            return error_errno(err, "cannot bring %s back in the draft", unit->name);
        strings_add(&reversal->left, unit->name);
        return true;
    }
    struct stat status;
    struct wish *wish = reversal_wish(reversal, unit->name);
    unit->copy = string_copy(copy);
    wish->kind = WISH_UNIT;
    wish->held = *history_held_before(&reversal->history, unit->name, unit->items[0]->past->revision.serial);
    if (reversal->scratch >= 0 && fstatat(reversal->scratch, copy, &status, AT_SYMLINK_NOFOLLOW) == 0)
        wish->object = string_copy(copy);
    return true;
}

/* Source in a unit is kept as it is. What was only sorted anew since, as source or as output, is sorted as before. */
static void reversal_output_wish_within(struct reversal *reversal, const struct unit_reversal *unit, const char *name)
{
    const struct held *now = manifest_held(&reversal->tree->draft->manifest, name);
    const struct held *then = history_held_before(&reversal->history, name, unit->items[0]->past->revision.serial);
    const struct past_item *newest = history_newest(&reversal->history, view_of(name));
    if (now->kind == HELD_NONE && (then->kind == HELD_NONE || newest->past->kind != PAST_OTHER) &&
        !reversal_takes(reversal, newest))
        return;
    if (now->kind == HELD_NONE && then->kind == HELD_NONE)
        return;
    struct wish *wish = reversal_wish(reversal, name);
    if (now->kind == HELD_SOURCE && (then->kind == HELD_SOURCE || now->authored) &&
        !map_has(&reversal->roots, view_of(name)))
        *wish = (struct wish){.held = *now, .part = "layer", .object = string_copy(name), .stays = true};
    else
        *wish = (struct wish){.kind = WISH_WITHIN, .held = *then};
}

bool reversal_output_plan(struct reversal *reversal, struct error *err)
{
    const struct history *history = &reversal->history;
    reversal_output_find_roots(reversal);
    if (!reversal->roots.count)
        return true;
    for (const struct past *past = history->revisions; past != END_OF(history->revisions, history->count); past++)
        for (size_t i = 0; i < past->revision.count; i++)
            reversal_output_note(reversal, &past->items[i]);
    size_t position = 0;
    for (const struct map_entry *entry; (entry = map_next(&reversal->roots, &position));)
        if (entry->value && !reversal_output_decide(reversal, entry->value, err))
            return false;
    position = 0;
    for (const struct map_entry *entry; (entry = map_next(&history->newest, &position));) {
        const struct unit_reversal *unit = reversal_output_find(reversal, entry->key);
        if (unit && unit->copy && !string_equal(unit->name, entry->key))
            reversal_output_wish_within(reversal, unit, entry->key);
    }
    return true;
}

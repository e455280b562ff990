#include "sandbox/tree/draft/reversal_plan.h"

#include "sandbox/tree/state.h"
#include "sandbox/tree/workspace/change.h"
#include "sandbox/tree/workspace/node.h"

#include <fcntl.h>

static bool reversal_source_takes(const struct reversal *reversal, const struct past_item *item)
{
    return reversal_takes(reversal, item) &&
           (history_is_of_source(item) || !reversal_output_find(reversal, item->item->name));
}

/* What the view showed on one side of an item. Where the draft held nothing, that was the other side's base. */
static const struct node *reversal_source_shown(const struct held *side, const struct held *other)
{
    return side->kind == HELD_SOURCE ? &side->now : &other->base;
}

static bool reversal_source_restore(struct reversal *reversal, struct wish *wish, const struct past_item *first,
                                    struct error *err)
{
    const struct revision_item *item = first->item;
    const struct unit_reversal *unit = reversal_output_find(reversal, item->name);
    struct stat status;
    wish->held = *first->before;
    if (wish->held.kind == HELD_NONE && unit && unit->copy) {
        wish->kind = WISH_WITHIN;
        return true;
    }
    bool has_content = wish->held.now.kind == NODE_FILE || wish->held.now.kind == NODE_LINK;
    /* A file tool may have replaced a file of the draft's output. */
    bool was_output = wish->held.kind == HELD_NONE && revision_item_displaces(item) &&
                      manifest_find_unit(&reversal->tree->draft->manifest, item->name);
    if (!has_content && !was_output)
        return true;
    wish->part = "kept";
    wish->object = history_object(first);
    if (fstatat(reversal->kept, wish->object, &status, AT_SYMLINK_NOFOLLOW) == 0)
        return true;
    string_replace(&wish->object, NULL);
    return was_output ||
           error_set(err, ERROR_NOT_FOUND, "nothing was changed, because the draft's earlier content of %s is lost",
                     item->name);
}

/* Another step has changed the path since, and its change is to stay. */
static bool reversal_source_merge(struct reversal *reversal, struct wish *wish, const struct past_item *newest)
{
    struct tree *tree = reversal->tree;
    const char *name = newest->item->name;
    const struct versions versions = {tree, &reversal->history, name};
    const struct place place = drafting_place(name, false);
    wish->held = newest->item->held;
    if (wish->held.kind == HELD_NONE) {
        wish->held = (struct held){.kind = HELD_SOURCE};
        if (!workspace_examine(tree->workspace, &wish->held.base, &place, &(struct error){0}))
            return false;
        wish->held.now = wish->held.base;
    }
    AUTO_VERSION struct version version = {.node = wish->held.now};
    for (const struct past_item *item = newest; item; item = item->earlier) {
        AUTO_VERSION struct version after = {.node = *reversal_source_shown(&item->item->held, item->before)};
        AUTO_VERSION struct version before = {.node = *reversal_source_shown(item->before, &item->item->held)};
        if (reversal_source_takes(reversal, item) && !version_follow(&version, &versions, &after, &before))
            return false;
    }
    wish->held.now = version.node;
    if (!held_is_pending(&wish->held)) {
        wish->held = (struct held){0};
        return newest->item->held.kind != HELD_OUTPUT;
    }
    if (!version_load(&version, &versions))
        return false;
    wish->merged = (struct change){.place.name = string_copy(name), .after = version.node};
    buf_append(&wish->merged.content, buf_view(&version.text));
    return true;
}

static bool reversal_source_follow(struct reversal *reversal, const struct past_item *newest, struct error *err)
{
    const char *name = newest->item->name;
    const struct past_item *first = NULL;
    const struct past_item *other = NULL;
    const struct past_item *overlap = NULL;
    for (const struct past_item *item = newest; item; item = item->earlier) {
        if (reversal_source_takes(reversal, item)) {
            first = item;
            overlap = other;
        } else if (reversal_must_keep(reversal, item)) {
            other = item;
        }
    }
    /* A real folder that has come to be ignored since holds more than this step put there. */
    if (!first || (newest->item->held.kind == HELD_OUTPUT && first->item->held.base.kind == NODE_FOLDER))
        return true;
    struct wish *wish = reversal_wish(reversal, name);
    string_replace(&wish->object, NULL);
    *wish = (struct wish){0};
    if (!overlap)
        return reversal_source_restore(reversal, wish, first, err);
    strings_add(&reversal->merged, name);
    return reversal_source_merge(reversal, wish, newest) ||
           error_set(err, ERROR_STALE,
                     "conflict: \"%s\" changed %s later, and the two cannot be told apart, so nothing was changed. "
                     "Undo both steps together",
                     json_text(overlap->past->revision.facts, "label"), name);
}

bool reversal_source_plan(struct reversal *reversal, struct error *err)
{
    size_t position = 0;
    for (const struct map_entry *entry; (entry = map_next(&reversal->history.newest, &position));)
        if (!map_has(&reversal->roots, view_of(entry->key)) && !reversal_source_follow(reversal, entry->value, err))
            return false;
    return true;
}

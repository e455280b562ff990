#include "sandbox/tree/draft/reversal_plan.h"

#include "sandbox/tree/state.h"

#include <fcntl.h>
#include <sys/stat.h>

static bool reversal_source_takes(const struct reversal *reversal, const struct past_item *item)
{
    return reversal_takes(reversal, item) &&
           (history_is_of_source(item) || !reversal_output_find(reversal, item->item->name));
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
    /* The later step, which stands, has left nothing of this one there. */
    if (overlap && !held_is_pending(&newest->item->held))
        return true;
    if (overlap)
        return error_set(err, ERROR_STALE,
                         "conflict: \"%s\" changed %s later, so nothing was changed. Undo both steps together",
                         json_text(overlap->past->revision.facts, "label"), name);
    struct wish *wish = reversal_wish(reversal, name);
    string_replace(&wish->object, NULL);
    *wish = (struct wish){0};
    return reversal_source_restore(reversal, wish, first, err);
}

bool reversal_source_plan(struct reversal *reversal, struct error *err)
{
    size_t position = 0;
    for (const struct map_entry *entry; (entry = map_next(&reversal->history.newest, &position));)
        if (!map_has(&reversal->roots, view_of(entry->key)) && !reversal_source_follow(reversal, entry->value, err))
            return false;
    return true;
}

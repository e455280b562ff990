#include "sandbox/tree/changes/renames.h"

#include "sandbox/tree/workspace/attributes.h"
#include "sandbox/tree/workspace/change.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static char *renames_key(const struct node *node)
{
    return string_format("%" PRIu64 " %" PRId64 " %s", node->size, node->modified_ns, node->digest.hex);
}

static bool renames_may_be_part(const struct change *change)
{
    return !node_same_content(&change->before, &change->after);
}

static void renames_carry(struct tree *tree, struct change *to, const struct change *from)
{
    AUTO_FREE char *attributes = workspace_attributes(tree->workspace, &from->place);
    /* An access list that came through the overlay is the surer guide between equal files. */
    if (attributes && (*attributes || !to->attributes))
        string_replace(&to->attributes, attributes);
}

/* `folders` has the changes that add or remove one. Paths that end in the same name were renamed further up. */
static void renames_carry_folders(struct tree *tree, const struct map *folders, const char *to_name,
                                  const char *from_name)
{
    AUTO_FREE char *to = string_copy(to_name);
    AUTO_FREE char *from = string_copy(from_name);
    for (char *to_end, *from_end;
         (to_end = strrchr(to, '/')) && (from_end = strrchr(from, '/')) && string_equal(to_end, from_end);) {
        *to_end = *from_end = '\0';
        struct change *added = map_get(folders, view_of(to));
        const struct change *removed = map_get(folders, view_of(from));
        if (!added || !removed || added->after.kind != NODE_FOLDER || removed->before.kind != NODE_FOLDER ||
            added->attributes)
            return;
        renames_carry(tree, added, removed);
    }
}

void renames_carry_attributes(struct tree *tree, struct changes *changes)
{
    struct map gone = {0};
    struct map folders = {0};
    struct change *end = END_OF(changes->items, changes->count);
    for (struct change *change = changes->items; change != end; change++) {
        AUTO_FREE char *key = change->before.kind == NODE_FILE ? renames_key(&change->before) : NULL;
        if (key && renames_may_be_part(change))
            *map_slot(&gone, view_of(key)) = change;
        if ((change->before.kind == NODE_FOLDER) != (change->after.kind == NODE_FOLDER))
            *map_slot(&folders, view_of(change->place.name)) = change;
    }
    for (struct change *change = changes->items; gone.count && change != end; change++) {
        AUTO_FREE char *key = change->after.kind == NODE_FILE ? renames_key(&change->after) : NULL;
        const struct change *origin = key && renames_may_be_part(change) ? map_get(&gone, view_of(key)) : NULL;
        if (!origin)
            continue;
        renames_carry(tree, change, origin);
        renames_carry_folders(tree, &folders, change->place.name, origin->place.name);
    }
    map_free(&gone, NULL);
    map_free(&folders, NULL);
}

#include "sandbox/tree/changes/environments.h"

#include "core/decide/policy/venv.h"

static bool environments_creates(const struct changes *changes, struct view name, enum node_kind kind)
{
    for (const struct change *change = changes->items; change < changes->items + changes->count; change++)
        if (view_is(name, change->place.name))
            return change->before.kind == NODE_ABSENT && change->after.kind == kind;
    return false;
}

void environments_mark_stock(struct changes *changes)
{
    enum { MAX_ENVIRONMENTS = 16 }; /* each costs a pass over the changes */
    size_t tried = 0;
    for (size_t i = 0; i < changes->count && tried < MAX_ENVIRONMENTS; i++) {
        struct change *change = &changes->items[i];
        if (!venv_holds_stock(change, &change->after))
            continue;
        tried++;
        struct view name = view_of(change->place.name);
        struct view folder = view_slice(name, 0, view_find(name, VIEW("/lib/python")));
        AUTO_FREE char *marker = string_format("%.*s/pyvenv.cfg", VIEW_ARGS(folder));
        change->stock = environments_creates(changes, folder, NODE_FOLDER) &&
                        environments_creates(changes, view_of(marker), NODE_FILE);
    }
}

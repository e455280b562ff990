#include "core/decide/policy/venv.h"

#define STOCK_NAME "/site-packages/distutils-precedence.pth"

/* As setuptools ships it from version 60 on. */
static const struct digest stock = {"2638ce9e2500e572a5e0de7faed6661eb569d1b696fcba07b0dd223da5f5d224"};

static bool holds_stock(const struct change *change, const struct node *node)
{
    return node->kind == NODE_FILE && digest_equal(&node->digest, &stock) &&
           view_ends(view_of(change->place.name), STOCK_NAME);
}

static bool creates(const struct changes *changes, struct view name, enum node_kind kind)
{
    for (const struct change *change = changes->items; change < changes->items + changes->count; change++)
        if (view_is(name, change->place.name))
            return change->before.kind == NODE_ABSENT && change->after.kind == kind;
    return false;
}

void venv_mark_stock(struct changes *changes)
{
    enum { MAX_ENVIRONMENTS = 16 }; /* each costs a pass over the changes */
    size_t tried = 0;
    for (size_t i = 0; i < changes->count && tried < MAX_ENVIRONMENTS; i++) {
        struct change *change = &changes->items[i];
        if (!holds_stock(change, &change->after))
            continue;
        tried++;
        struct view name = view_of(change->place.name);
        struct view folder = view_slice(name, 0, view_find(name, VIEW("/lib/python")));
        AUTO_FREE char *marker = string_format("%.*s/pyvenv.cfg", VIEW_ARGS(folder));
        change->stock = creates(changes, folder, NODE_FOLDER) && creates(changes, view_of(marker), NODE_FILE);
    }
}

bool venv_is_stock(const struct change *change)
{
    return change->stock || (change->after.kind == NODE_ABSENT && holds_stock(change, &change->before));
}

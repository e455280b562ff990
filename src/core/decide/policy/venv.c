#include "core/decide/policy/venv.h"

#define STOCK_NAME "/site-packages/distutils-precedence.pth"

/* As setuptools ships it from version 60 on. */
static const struct digest stock = {"2638ce9e2500e572a5e0de7faed6661eb569d1b696fcba07b0dd223da5f5d224"};

bool venv_holds_stock(const struct change *change, const struct node *node)
{
    return node->kind == NODE_FILE && digest_equal(&node->digest, &stock) &&
           view_ends(view_of(change->place.name), STOCK_NAME);
}

bool venv_is_stock(const struct change *change)
{
    return (change->stock && venv_holds_stock(change, &change->after)) ||
           (change->after.kind == NODE_ABSENT && venv_holds_stock(change, &change->before));
}

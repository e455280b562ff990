#include "sandbox/tree/changes/made.h"

#include "sandbox/tree/changes/made_file.h"
#include "sandbox/tree/state.h"
#include "sandbox/tree/workspace/node.h"

#include <inttypes.h>

enum { KEY_BYTES = 32 };

struct made {
    struct map keys;
};

static struct digest made_key_of(const char *name, const struct node *node)
{
    AUTO_FREE char *text = string_format("%d %s %" PRIu64 " %s", (int)node->kind, node->digest.hex,
                                         node->digest.hex[0] ? 0 : node->identity, name);
    return digest_of(view_of(text));
}

static void made_load(struct tree *tree)
{
    AUTO_BUF struct buf text = {0};
    tree->made = memory_new(1, sizeof *tree->made);
    made_file_read(&text, &tree->folders, tree->layout->roots[0].path);
    struct view rest = buf_view(&text);
    for (struct view line; view_split(&rest, '\n', &line);)
        if (line.len == KEY_BYTES)
            (void)map_slot(&tree->made->keys, line);
}

bool made_holds(struct tree *tree, const struct change *change)
{
    const struct node *before = &change->before;
    if (before->kind != NODE_FOLDER && !before->digest.hex[0] && !before->identity)
        return false;
    if (!tree->made)
        made_load(tree);
    struct digest key = made_key_of(change->place.name, before);
    return map_has(&tree->made->keys, (struct view){key.hex, KEY_BYTES});
}

static void made_remember(struct tree *tree, struct buf *lines, const char *name, const struct node *node)
{
    if (!tree->made)
        made_load(tree);
    struct digest digest = made_key_of(name, node);
    struct view key = {digest.hex, KEY_BYTES};
    if (map_has(&tree->made->keys, key))
        return;
    (void)map_slot(&tree->made->keys, key);
    buf_format(lines, "%.*s\n", VIEW_ARGS(key));
}

void made_record(struct tree *tree, const struct survey *survey)
{
    AUTO_BUF struct buf lines = {0};
    struct error err;
    for (size_t i = 0; i < survey->changes->count; i++) {
        const struct change *change = &survey->changes->items[i];
        struct node landed;
        if (!survey->remarks[i].output || survey->remarks[i].inherited || change->after.kind == NODE_ABSENT)
            continue;
        made_remember(tree, &lines, change->place.name, &change->after);
        /* The workspace may know a large file by its identity, which it has only now. */
        if (change->after.size > WORKSPACE_MAX_FILE &&
            workspace_examine(tree->workspace, &landed, &change->place, &err))
            made_remember(tree, &lines, change->place.name, &landed);
    }
    made_file_append(&tree->folders, tree->layout->roots[0].path, buf_view(&lines));
}

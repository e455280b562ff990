#include "core/gate/files/made.h"

#include "core/gate/state.h"
#include "core/store/made_file.h"

#include <inttypes.h>

enum { KEY_BYTES = 32 };

static struct digest key_of(const char *name, const struct node *node)
{
    AUTO_FREE char *text = string_format("%d %s %" PRIu64 " %s", (int)node->kind, node->digest.hex,
                                         node->digest.hex[0] ? 0 : node->identity, name);
    return digest_of(view_of(text));
}

static void load(struct gate *gate)
{
    AUTO_BUF struct buf text = {0};
    gate->made.loaded = true;
    made_file_read(&text, &gate->folders, gate->layout->roots[0].path);
    struct view rest = buf_view(&text);
    for (struct view line; view_split(&rest, '\n', &line);)
        if (line.len == KEY_BYTES)
            (void)map_slot(&gate->made.keys, line);
}

void made_free(struct made *made)
{
    map_free(&made->keys, NULL);
}

bool made_holds(struct gate *gate, const struct change *change)
{
    const struct node *before = &change->before;
    if (before->kind != NODE_FOLDER && !before->digest.hex[0] && !before->identity)
        return false;
    if (!gate->made.loaded)
        load(gate);
    struct digest key = key_of(change->place.name, before);
    return map_has(&gate->made.keys, (struct view){key.hex, KEY_BYTES});
}

static void remember(struct gate *gate, struct buf *lines, const char *name, const struct node *node)
{
    struct digest digest = key_of(name, node);
    struct view key = {digest.hex, KEY_BYTES};
    if (map_has(&gate->made.keys, key))
        return;
    (void)map_slot(&gate->made.keys, key);
    buf_format(lines, "%.*s\n", VIEW_ARGS(key));
}

void made_record(struct gate *gate, const struct survey *survey)
{
    AUTO_BUF struct buf lines = {0};
    struct error err;
    for (size_t i = 0; i < survey->changes->count; i++) {
        const struct change *change = &survey->changes->items[i];
        struct node landed;
        if (!survey->remarks[i].output || survey->remarks[i].inherited || change->after.kind == NODE_ABSENT)
            continue;
        remember(gate, &lines, change->place.name, &change->after);
        /* The workspace may know a large file by its identity, which it has only now. */
        if (change->after.size > WORKSPACE_MAX_FILE &&
            gate->parts->workspace->examine(gate->workspace, &landed, &change->place, &err))
            remember(gate, &lines, change->place.name, &landed);
    }
    made_file_append(&gate->folders, gate->layout->roots[0].path, buf_view(&lines));
}

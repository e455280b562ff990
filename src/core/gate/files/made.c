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

static void load(struct run *run)
{
    AUTO_BUF struct buf text = {0};
    run->made.loaded = true;
    made_file_read(&text, run_folders(run), run->layout->roots[0].path);
    struct view rest = buf_view(&text);
    for (struct view line; view_split(&rest, '\n', &line);)
        if (line.len == KEY_BYTES)
            (void)map_slot(&run->made.keys, line);
}

void made_free(struct made *made)
{
    map_free(&made->keys, NULL);
}

bool made_holds(struct run *run, const struct change *change)
{
    const struct node *before = &change->before;
    if (before->kind != NODE_FOLDER && !before->digest.hex[0] && !before->identity)
        return false;
    if (!run->made.loaded)
        load(run);
    struct digest key = key_of(change->place.name, before);
    return map_has(&run->made.keys, (struct view){key.hex, KEY_BYTES});
}

static void remember(struct run *run, struct buf *lines, const char *name, const struct node *node)
{
    struct digest digest = key_of(name, node);
    struct view key = {digest.hex, KEY_BYTES};
    if (map_has(&run->made.keys, key))
        return;
    (void)map_slot(&run->made.keys, key);
    buf_format(lines, "%.*s\n", VIEW_ARGS(key));
}

void made_record(struct run *run, const struct survey *survey)
{
    AUTO_BUF struct buf lines = {0};
    struct error err;
    for (size_t i = 0; i < survey->changes->count; i++) {
        const struct change *change = &survey->changes->items[i];
        struct node landed;
        if (!survey->remarks[i].output || survey->remarks[i].inherited || change->after.kind == NODE_ABSENT)
            continue;
        remember(run, &lines, change->place.name, &change->after);
        /* The workspace may know a large file by its identity, which it has only now. */
        if (change->after.size > WORKSPACE_MAX_FILE &&
            run->parts->workspace->examine(run->workspace, &landed, &change->place, &err))
            remember(run, &lines, change->place.name, &landed);
    }
    made_file_append(run_folders(run), run->layout->roots[0].path, buf_view(&lines));
}

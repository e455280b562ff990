#include "core/gate/made.h"

#include "core/gate/state.h"
#include "core/os/file.h"

#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

/* The file has one key a line and is only appended to, so runs can share it. Its folder's name carries the version. */
enum { KEY_BYTES = 32 };
#define MAX_RECORD MIB(128)
#define TRIM_ABOVE MIB(16)

static char *record_folder(const struct gate *gate)
{
    return string_format("%s/made-1", gate->folders.state);
}

static char *record_path(const struct gate *gate)
{
    AUTO_FREE char *folder = record_folder(gate);
    return string_format("%s/%.32s", folder, digest_of(view_of(gate->layout->roots[0].path)).hex);
}

static struct digest key_of(const char *name, const struct node *node)
{
    AUTO_FREE char *text = string_format("%d %s %" PRIu64 " %s", (int)node->kind, node->digest.hex,
                                         node->digest.hex[0] ? 0 : node->identity, name);
    return digest_of(view_of(text));
}

static void load(struct gate *gate)
{
    AUTO_FREE char *path = record_path(gate);
    AUTO_BUF struct buf text = {0};
    struct error err;
    gate->made.loaded = true;
    if (!file_read(&text, path, MAX_RECORD, &err)) {
        if (err.kind == ERROR_LIMIT)
            unlink(path);
        return;
    }
    struct view rest = buf_view(&text);
    struct view newest = view_from(rest, rest.len - size_min(rest.len, TRIM_ABOVE / 2));
    if (rest.len > TRIM_ABOVE && file_replace(path, newest, 0600, &err))
        rest = newest;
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
        if (!survey->remarks[i].output || change->after.kind == NODE_ABSENT)
            continue;
        remember(gate, &lines, change->place.name, &change->after);
        /* The workspace may know a large file by its identity, which it has only now. */
        if (change->after.size > WORKSPACE_MAX_FILE &&
            gate->parts->workspace->examine(gate->workspace, &landed, &change->place, &err))
            remember(gate, &lines, change->place.name, &landed);
    }
    AUTO_FREE char *folder = record_folder(gate);
    AUTO_FREE char *path = record_path(gate);
    if (!lines.len || !folder_create(folder, &err))
        return;
    AUTO_FD int fd = open(path, O_WRONLY | O_CREAT | O_APPEND | O_NOFOLLOW | O_CLOEXEC, 0600);
    if (fd >= 0 && !fd_write_all(fd, buf_view(&lines), path, &err))
        unlink(path);
}

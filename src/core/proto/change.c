#include "core/proto/change.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

void place_free(struct place *place)
{
    free(place->relative);
    free(place->name);
    *place = (struct place){0};
}

struct place place_copy(const struct place *place)
{
    return (struct place){place->root, string_copy(place->relative), string_copy(place->name), place->folder};
}

void changes_free(struct changes *changes)
{
    for (size_t i = 0; i < changes->count; i++) {
        place_free(&changes->items[i].place);
        buf_free(&changes->items[i].content);
        free(changes->items[i].source);
    }
    free(changes->items);
    *changes = (struct changes){0};
}

static bool load_file(struct buf *out, int fd, size_t limit, const char *name, struct error *err)
{
    char block[KIB(16)];
    ssize_t count;
    while ((count = read(fd, block, sizeof block)) > 0)
        if (!buf_append_capped(out, (struct view){block, (size_t)count}, limit, name, err))
            return false;
    return count == 0 || error_errno(err, "cannot read the new content of %s", name);
}

bool change_load(struct buf *out, const struct change *change, size_t cap, struct error *err)
{
    const char *name = change->place.name;
    size_t limit = out->len + size_min(cap, SIZE_MAX - out->len);
    if (!change->source)
        return buf_append_capped(out, buf_view(&change->content), limit, name, err);
    char target[KIB(4)];
    ssize_t length = readlink(change->source, target, sizeof target);
    if (length >= 0)
        return buf_append_capped(out, (struct view){target, (size_t)length}, limit, name, err);
    int fd = open(change->source, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    if (fd < 0)
        return error_errno(err, "cannot read the new content of %s", name);
    bool loaded = load_file(out, fd, limit, name, err);
    close(fd);
    return loaded;
}

bool node_same_content(const struct node *left, const struct node *right)
{
    if (left->kind != right->kind)
        return false;
    return left->kind == NODE_ABSENT || left->kind == NODE_FOLDER || digest_equal(&left->digest, &right->digest) ||
           (left->identity && left->identity == right->identity);
}

static void describe_node(cJSON *parent, const char *name, const struct node *node)
{
    static const char *const kinds[] = {"absent", "file", "link", "folder"};
    cJSON *json = json_set(parent, name, json_new_object());
    json_set_string(json, "kind", kinds[node->kind]);
    if (node->kind == NODE_ABSENT)
        return;
    AUTO_FREE char *mode = string_format("%04o", node->mode);
    json_set_string(json, "mode", mode);
    json_set_integer(json, "size", (int64_t)node->size);
    if (node->digest.hex[0])
        json_set_string(json, "sha256", node->digest.hex);
}

void change_describe(cJSON *json, const struct change *change)
{
    const char *verb = change->before.kind == NODE_ABSENT ? "added" : "modified";
    json_set_view(json, "path", view_of(change->place.name));
    json_set_string(json, "change", change->after.kind == NODE_ABSENT ? "removed" : verb);
    describe_node(json, "before", &change->before);
    describe_node(json, "after", &change->after);
}

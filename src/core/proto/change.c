#include "core/proto/change.h"

#include "core/base/encoding.h"
#include "core/base/utf8.h"

#include <stdlib.h>

void place_free(struct place *place)
{
    free(place->relative);
    free(place->name);
    *place = (struct place){0};
}

void change_free(struct change *change)
{
    place_free(&change->place);
    buf_free(&change->content);
    free(change->source);
    free(change->attributes);
    *change = (struct change){0};
}

void changes_free(struct changes *changes)
{
    for (size_t i = 0; i < changes->count; i++)
        change_free(&changes->items[i]);
    free(changes->items);
    *changes = (struct changes){0};
}

void changes_drop(struct changes *changes, const bool *dropped)
{
    size_t kept = 0;
    for (size_t i = 0; i < changes->count; i++) {
        if (dropped[i])
            change_free(&changes->items[i]);
        else
            changes->items[kept++] = changes->items[i];
    }
    changes->count = kept;
}

bool node_same_content(const struct node *left, const struct node *right)
{
    if (left->kind != right->kind)
        return false;
    return left->kind == NODE_ABSENT || left->kind == NODE_FOLDER || digest_equal(&left->digest, &right->digest) ||
           (left->identity && left->identity == right->identity);
}

bool change_is_touch(const struct change *change)
{
    return (change->modified.tv_sec || change->modified.tv_nsec) && change->before.kind == NODE_FILE &&
           change->before.mode == change->after.mode && node_same_content(&change->before, &change->after);
}

bool change_is_chmod(const struct change *change)
{
    return change->before.kind == NODE_FILE && change->before.mode != change->after.mode &&
           node_same_content(&change->before, &change->after);
}

bool change_refuse_written(const char *name, struct error *err)
{
    return error_set(
        err, ERROR_STALE,
        "conflict: another program has %s open for writing, and would lose what it writes if the file were "
        "replaced or removed; stop that program first",
        name);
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
    if (!utf8_valid(view_of(change->place.name))) {
        AUTO_BUF struct buf exact = {0};
        encoding_base64(&exact, view_of(change->place.name));
        json_set_view(json, "path_base64", buf_view(&exact));
    }
    json_set_string(json, "change", change->after.kind == NODE_ABSENT ? "removed" : verb);
    describe_node(json, "before", &change->before);
    describe_node(json, "after", &change->after);
}

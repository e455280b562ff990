#include "core/proto/change.h"

#include "core/base/base64.h"
#include "core/base/utf8.h"
#include "core/proto/names.h"

#include <stdlib.h>

static const char *const node_kinds[] = {"absent", "file", "link", "folder", NULL};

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

bool node_parse(struct node *node, const cJSON *json)
{
    int kind = name_index(node_kinds, json_text(json, "kind"));
    *node = (struct node){.kind = (enum node_kind)kind,
                          .mode = (unsigned)strtoul(json_text(json, "mode"), NULL, 8),
                          .size = (uint64_t)json_integer(json, "size", 0)};
    return kind >= 0 && (!json_get(json, "sha256") || digest_parse(&node->digest, json_text(json, "sha256")));
}

static void describe_node(cJSON *parent, const char *name, const struct node *node)
{
    cJSON *json = json_set(parent, name, json_new_object());
    json_set_string(json, "kind", node_kinds[node->kind]);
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
        base64_encode(&exact, view_of(change->place.name));
        json_set_view(json, "path_base64", buf_view(&exact));
    }
    json_set_string(json, "change", change->after.kind == NODE_ABSENT ? "removed" : verb);
    describe_node(json, "before", &change->before);
    describe_node(json, "after", &change->after);
}

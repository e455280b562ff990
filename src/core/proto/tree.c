#include "core/proto/tree.h"

#include <string.h>

void place_encode(cJSON *json, struct buf *fields, const struct place *place)
{
    json_set_integer(json, "root", (int64_t)place->root);
    json_set_bool(json, "folder", place->folder);
    field_add(fields, view_of(place->relative));
}

static char *root_name_below(const struct root *root, const char *relative)
{
    return string_format("%s%s%s", root->prefix, *root->prefix && *relative ? "/" : "", relative);
}

bool place_decode(struct place *place, const cJSON *json, struct view *fields, const struct layout *layout)
{
    size_t root = (size_t)json_integer(json, "root", -1);
    if (root >= layout->root_count)
        return false;
    char *relative = field_take(fields);
    *place = (struct place){root, relative, root_name_below(&layout->roots[root], relative), json_true(json, "folder")};
    return true;
}

void layout_add_name(struct strings *names, const struct layout *layout, const char *absolute)
{
    for (size_t i = 0; absolute && i < layout->root_count; i++) {
        const struct root *root = &layout->roots[i];
        const char *below = path_below(absolute, root->path);
        if (!below)
            continue;
        AUTO_FREE char *name = root_name_below(root, below);
        if (!strings_contain(names, name))
            strings_add(names, name);
    }
}

bool layout_decode(struct layout *layout, struct strings *owned, struct view fields, bool repository)
{
    strings_free(owned);
    for (struct view value; field_next(&fields, &value);)
        strings_take(owned, view_copy(value));
    if (owned->count < 3 || owned->count % 2 == 0 || owned->count / 2 > WORKSPACE_MAX_ROOTS)
        return false;
    *layout = (struct layout){.start = owned->items[0], .root_count = owned->count / 2, .repository = repository};
    for (size_t i = 0; i < layout->root_count; i++)
        layout->roots[i] = (struct root){owned->items[2 * i + 1], owned->items[2 * i + 2], -1, 0};
    return true;
}

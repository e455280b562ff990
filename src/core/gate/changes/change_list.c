#include "core/gate/changes/change_list.h"

#include "core/proto/fields.h"
#include "core/proto/workspace.h"

#include <stdlib.h>

enum { MAX_BATCH = 1000, MAX_CHANGES = 1 << 22 };

static const char *const marks[] = {"guarded", "ignored", "touched", "renamed_from", "renamed_to", "in_git", NULL};

void change_list_free(struct change_list *list)
{
    for (size_t i = 0; i < list->count; i++) {
        change_free(&list->items[i]->change);
        json_free_variable(&list->items[i]->marks);

        free(list->items[i]);
    }
    free(list->items);
    *list = (struct change_list){0};
}

/* Content that is judged must be the content whose digest is recorded. */
static bool change_list_parse(struct listed_change *item, const cJSON *json, struct view *fields)
{
    struct change *change = &item->change;
    uint64_t root = (uint64_t)json_integer(json, "root", -1);

    struct view content;
    change->place = (struct place){.root = root < WORKSPACE_MAX_ROOTS ? (size_t)root : ROOT_OUTSIDE,
                                   .name = field_take(fields),
                                   .folder = json_true(json, "is_folder")};
    change->touched = json_true(json, "touched");
    change->irreversible = json_true(json, "irreversible");
    change->use.foreign = json_true(json, "foreign");
    change->unseen = json_true(json, "unseen");
    change->drafted = json_true(json, "drafted");
    item->unlisted = json_true(json, "unlisted");
    item->marks = json_new_object();
    json_copy_members(item->marks, json, marks);
    if (!node_parse(&change->before, json_get(json, "before")) ||
        !node_parse(&change->after, json_get(json, "after")) || !field_next(fields, &content))
        return false;

    buf_append(&change->content, content);
    return !content.len || string_equal(digest_of(content).hex, change->after.digest.hex);
}

bool change_list_add(struct change_list *list, const struct message *batch)
{
    struct view fields = buf_view(&batch->body);
    size_t most = size_min(list->count + MAX_BATCH, MAX_CHANGES);
    const cJSON *json = NULL;
    cJSON_ArrayForEach(json, json_array(batch->json, "items")) {
        struct listed_change *item = *ARRAY_PUSH(list->items, list->count) = memory_new(1, sizeof *item);
        if (!change_list_parse(item, json, &fields) || list->count > most)
            return false;
    }
    return true;
}

void change_list_mark(cJSON *json, const struct listed_change *item)
{
    json_copy_members(json, item->marks, marks);
}

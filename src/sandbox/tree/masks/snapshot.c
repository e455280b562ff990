#include "sandbox/tree/masks/snapshot.h"

#include "sandbox/plan/route.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

struct comparison {
    struct changes *changes;
    size_t root;
    const char *prefix;
    struct buf relative;
};

void snapshot_free(struct snapshot *snapshot)
{
    for (size_t i = 0; i < COUNT_OF(snapshot->roots); i++)
        listing_free_children(&snapshot->roots[i]);
}

static struct entry copy_entry(const struct entry *entry)
{
    struct entry copy = *entry;
    copy.name = string_copy(entry->name);
    copy.children = entry->child_count ? memory_new(entry->child_count, sizeof *copy.children) : NULL;
    for (size_t i = 0; i < entry->child_count; i++)
        copy.children[i] = copy_entry(&entry->children[i]);
    return copy;
}

void snapshot_take(struct snapshot *snapshot, const struct listing *listing)
{
    for (size_t i = 0; i < COUNT_OF(snapshot->roots); i++)
        snapshot->roots[i] = copy_entry(&listing->roots[i]);
}

static struct node node_of(const struct entry *entry)
{
    if (!entry)
        return (struct node){0};
    unsigned mode = entry->stamp.mode;
    if (S_ISDIR(mode))
        return (struct node){.kind = NODE_FOLDER, .mode = mode & 07777};
    return (struct node){
        .kind = S_ISLNK(mode) ? NODE_LINK : NODE_FILE, .mode = mode & 07777, .size = entry->stamp.size};
}

static bool is_file(const struct entry *entry)
{
    return entry && !S_ISDIR(entry->stamp.mode);
}

static bool snapshot_differs(const struct entry *before, const struct entry *after)
{
    /* What was put in a folder that has been made unreadable cannot be listed, so the folder stands for it. */
    if (after && after->opaque && !(before && before->opaque))
        return true;
    if (!is_file(before) || !is_file(after))
        return is_file(before) || is_file(after);
    /* The change time, unlike the modification time, cannot be set back. */
    return before->stamp.changed_ns != after->stamp.changed_ns || before->stamp.inode != after->stamp.inode ||
           before->stamp.size != after->stamp.size || before->stamp.mode != after->stamp.mode;
}

static void snapshot_record(struct comparison *comparison, const struct entry *before, const struct entry *after)
{
    const char *relative = buf_string(&comparison->relative);
    struct place place = {comparison->root, string_copy(relative), route_join(comparison->prefix, relative),
                          after && !is_file(after)};
    *ARRAY_PUSH(comparison->changes->items, comparison->changes->count) =
        (struct change){.place = place, .before = node_of(before), .after = node_of(after)};
}

static const struct entry *child_at(const struct entry *folder, size_t index)
{
    return folder && index < folder->child_count ? &folder->children[index] : NULL;
}

static void compare_children(struct comparison *comparison, const struct entry *old_folder,
                             const struct entry *new_folder)
{
    for (size_t old_index = 0, new_index = 0;;) {
        const struct entry *before = child_at(old_folder, old_index);
        const struct entry *after = child_at(new_folder, new_index);
        if (!before && !after)
            return;
        int order = before && after ? strcmp(before->name, after->name) : 0;
        if (order < 0)
            after = NULL;
        else if (order > 0)
            before = NULL;
        old_index += before != NULL;
        new_index += after != NULL;
        size_t length = listing_descend(&comparison->relative, before ? before->name : after->name);
        if (snapshot_differs(before, after))
            snapshot_record(comparison, before, after);
        if (!after || !after->opaque)
            compare_children(comparison, before, after);
        buf_truncate(&comparison->relative, length);
    }
}

void snapshot_compare(struct changes *changes, const struct snapshot *before, const struct listing *after,
                      const struct layout *layout)
{
    for (size_t i = 0; i < layout->root_count; i++) {
        struct comparison comparison = {.changes = changes, .root = i, .prefix = layout->roots[i].prefix};
        compare_children(&comparison, &before->roots[i], &after->roots[i]);
        buf_free(&comparison.relative);
    }
}

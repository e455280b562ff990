#include "sandbox/tree/workspace/pairing.h"

#include "core/os/file.h"
#include "sandbox/tree/workspace/attributes.h"
#include "sandbox/tree/workspace/change.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* A removed folder is known by its first files, and an added one is asked about more, since it may have gained some.
 * These keep the search in proportion to the number of changes. */
enum { MAX_INDEXED = 16, MAX_ASKED = 256, MAX_SHARING = 16 };

struct span {
    struct scheduled *first;
    struct scheduled *end;
};

/* The removed folders that hold a file of one name, or of one name and content. */
struct holders {
    struct scheduled **items;
    size_t count;
};

struct pairing {
    struct span all;
    struct map index; /* from a key of pairing_make_key to struct holders */
    struct ballot {
        const struct scheduled *voter; /* the added folder that `votes` is about */
        size_t votes;
    } * ballots; /* one for each item */
};

static bool pairing_is_removed_folder(const struct scheduled *item)
{
    return item->change->before.kind == NODE_FOLDER && item->change->after.kind != NODE_FOLDER;
}

static bool pairing_is_added_folder(const struct scheduled *item)
{
    return item->change->after.kind == NODE_FOLDER && item->change->before.kind != NODE_FOLDER;
}

static bool pairing_has_content(const struct node *node)
{
    return node->kind == NODE_FILE || node->kind == NODE_LINK;
}

/* The first item whose name is not before `name`. */
static struct scheduled *pairing_seek(struct span span, const char *name)
{
    while (span.first < span.end) {
        struct scheduled *middle = span.first + (span.end - span.first) / 2;
        if (strcmp(middle->change->place.name, name) < 0)
            span.first = middle + 1;
        else
            span.end = middle;
    }
    return span.first;
}

static struct scheduled *pairing_look_up(const struct pairing *pairing, const char *name)
{
    struct scheduled *item = pairing_seek(pairing->all, name);
    return item < pairing->all.end && string_equal(item->change->place.name, name) ? item : NULL;
}

static struct span pairing_list_below(const struct pairing *pairing, const struct scheduled *folder)
{
    AUTO_FREE char *first = string_format("%s/", folder->change->place.name);
    AUTO_FREE char *end = string_format("%s%c", folder->change->place.name, '/' + 1);
    return (struct span){pairing_seek(pairing->all, first), pairing_seek(pairing->all, end)};
}

/* The name of `item` within `folder`, beginning with a slash. */
static const char *pairing_name_within(const struct scheduled *item, const struct scheduled *folder)
{
    return item->change->place.name + strlen(folder->change->place.name);
}

/* The item that has the name below `from` which `item` has below `to`, or NULL. */
static struct scheduled *pairing_find_namesake(const struct pairing *pairing, const struct scheduled *item,
                                               const struct scheduled *from, const struct scheduled *to)
{
    AUTO_FREE char *name = string_format("%s%s", from->change->place.name, pairing_name_within(item, to));
    return pairing_look_up(pairing, name);
}

static char *pairing_make_key(const char *name, const struct node *content)
{
    return string_format("%.16s%s", content ? content->digest.hex : "", name);
}

static void pairing_index_key(struct pairing *pairing, struct scheduled *folder, const char *name,
                              const struct node *content)
{
    AUTO_FREE char *key = pairing_make_key(name, content);
    void **slot = map_slot(&pairing->index, view_of(key));
    if (!*slot)
        *slot = memory_new(1, sizeof(struct holders));
    struct holders *holders = *slot;
    if (holders->count < MAX_SHARING)
        *ARRAY_PUSH(holders->items, holders->count) = folder;
}

static void pairing_index_folder(struct pairing *pairing, struct scheduled *folder)
{
    struct span below = pairing_list_below(pairing, folder);
    size_t indexed = 0;
    for (const struct scheduled *item = below.first; item < below.end && indexed < MAX_INDEXED; item++) {
        if (!pairing_has_content(&item->change->before))
            continue;
        pairing_index_key(pairing, folder, pairing_name_within(item, folder), NULL);
        pairing_index_key(pairing, folder, pairing_name_within(item, folder), &item->change->before);
        indexed++;
    }
}

static void pairing_free_holders(void *value)
{
    struct holders *holders = value;
    free(holders->items);
    free(holders);
}

static struct ballot *pairing_ballot_of(const struct pairing *pairing, const struct scheduled *item)
{
    return &pairing->ballots[item - pairing->all.first];
}

static void pairing_vote(struct scheduled **best, const struct pairing *pairing, const struct scheduled *to,
                         const char *name, const struct node *content)
{
    AUTO_FREE char *key = pairing_make_key(name, content);
    const struct holders *holders = map_get(&pairing->index, view_of(key));
    for (size_t i = 0; holders && i < holders->count; i++) {
        struct scheduled *from = holders->items[i];
        struct ballot *ballot = pairing_ballot_of(pairing, from);
        if (from->target)
            continue;
        if (ballot->voter != to)
            *ballot = (struct ballot){to, 0};
        ballot->votes++;
        if (!*best || ballot->votes > pairing_ballot_of(pairing, *best)->votes)
            *best = from;
    }
}

/* The removed folder that is most like `to`, or NULL. */
static struct scheduled *pairing_find_likeliest(const struct pairing *pairing, const struct scheduled *to)
{
    struct span below = pairing_list_below(pairing, to);
    struct scheduled *best = NULL;
    size_t asked = 0;
    for (const struct scheduled *item = below.first; item < below.end && asked < MAX_ASKED; item++) {
        if (!pairing_has_content(&item->change->after))
            continue;
        pairing_vote(&best, pairing, to, pairing_name_within(item, to), NULL);
        pairing_vote(&best, pairing, to, pairing_name_within(item, to), &item->change->after);
        asked++;
    }
    return best;
}

/* The nearest folder above the item that is there now. */
static int pairing_open_above(const struct scheduled *item)
{
    struct view folder = view_of(item->change->place.relative);
    int fd = -1;
    while (fd < 0 && folder.len) {
        folder.len = path_parent_length(folder);
        AUTO_FREE char *path = view_copy(folder);
        fd = beneath_open(item->root->fd, path, O_DIRECTORY);
    }
    return fd;
}

static bool pairing_has_attributes(const struct scheduled *item, const char *wanted)
{
    AUTO_FD int fd = beneath_open(item->root->fd, item->change->place.relative, 0);
    AUTO_FREE char *found = fd < 0 ? NULL : attributes_read(fd);
    return found && string_equal(found, wanted);
}

/* Whether `from`, as it stands, can be what the changes want at `to`. A folder's mode is set afterwards, which only its
 * owner can do. A file with a second name or a set-id bit lands as a new one, like any other. */
static bool pairing_fits(const struct scheduled *from, const struct scheduled *to)
{
    const struct change *change = to->change;
    if (from->target || from->root != to->root)
        return false;
    if (pairing_is_added_folder(to)) {
        if (!pairing_is_removed_folder(from) || (from->seen.st_uid != geteuid() && geteuid() != 0))
            return false;
    } else if (change->before.kind != NODE_ABSENT || from->change->after.kind != NODE_ABSENT ||
               !pairing_has_content(&change->after) || !node_same_content(&from->change->before, &change->after) ||
               from->seen.st_nlink != 1 ||
               (change->after.kind == NODE_FILE && (from->seen.st_mode & 07777) != change->after.mode)) {
        return false;
    }
    return !change->attributes || change->after.kind == NODE_LINK || pairing_has_attributes(from, change->attributes);
}

/* Half of the smaller folder's names must recur, with some content. Names alone are weaker evidence: most of them must
 * recur, and the folder must have no owner, group or access list that a new one would lack. */
static bool pairing_is_convincing(const struct pairing *pairing, const struct scheduled *from,
                                  const struct scheduled *to, int destination)
{
    size_t old_files = 0;
    size_t new_files = 0;
    size_t shared = 0;
    bool has_same_content = false;
    struct span below = pairing_list_below(pairing, from);
    for (const struct scheduled *item = below.first; item < below.end; item++)
        old_files += pairing_has_content(&item->change->before);
    below = pairing_list_below(pairing, to);
    for (const struct scheduled *item = below.first; item < below.end; item++) {
        const struct node *after = &item->change->after;
        if (!pairing_has_content(after))
            continue;
        new_files++;
        const struct scheduled *old = pairing_find_namesake(pairing, item, from, to);
        if (!old || old->change->before.kind != after->kind)
            continue;
        shared++;
        has_same_content |= after->size && node_same_content(&old->change->before, after);
    }
    if (has_same_content)
        return 2 * shared >= size_min(old_files, new_files);
    AUTO_FREE char *usual = attributes_read(destination);
    return 2 * shared > old_files && 2 * shared > new_files && usual && pairing_has_attributes(from, usual);
}

static void pairing_join(struct scheduled *from, struct scheduled *to, struct scheduled *leader)
{
    from->target = to;
    to->origin = from;
    to->leader = leader;
}

static void pairing_try_folder(const struct pairing *pairing, struct scheduled *to)
{
    struct scheduled *from = pairing_find_likeliest(pairing, to);
    if (!from || !pairing_fits(from, to))
        return;
    AUTO_FD int source = beneath_open(from->root->fd, from->change->place.relative, O_DIRECTORY);
    AUTO_FD int destination = pairing_open_above(to);
    if (source < 0 || destination < 0 || !beneath_can_exchange(source, destination) ||
        !pairing_is_convincing(pairing, from, to, destination))
        return;
    pairing_join(from, to, to);
    struct span below = pairing_list_below(pairing, to);
    for (struct scheduled *item = below.first; item < below.end; item++) {
        struct view name = view_of(item->change->place.name);
        AUTO_FREE char *parent_name = view_copy((struct view){name.data, path_parent_length(name)});
        const struct scheduled *parent = pairing_look_up(pairing, parent_name);
        struct scheduled *old = pairing_find_namesake(pairing, item, from, to);
        if (parent && parent->leader == to && old && pairing_fits(old, item))
            pairing_join(old, item, to);
    }
}

void pairing_find(struct scheduled *items, size_t count)
{
    struct pairing pairing = {.all = {items, items + count}};
    bool adds_folder = false;
    for (size_t i = 0; i < count; i++)
        adds_folder |= pairing_is_added_folder(&items[i]);
    for (size_t i = 0; adds_folder && i < count; i++)
        if (pairing_is_removed_folder(&items[i]))
            pairing_index_folder(&pairing, &items[i]);
    if (!pairing.index.count)
        return;
    pairing.ballots = memory_new(count, sizeof *pairing.ballots);
    for (size_t i = 0; i < count; i++)
        if (pairing_is_added_folder(&items[i]) && !items[i].origin)
            pairing_try_folder(&pairing, &items[i]);
    free(pairing.ballots);
    map_free(&pairing.index, pairing_free_holders);
}

#include "sandbox/tree/changes/omission.h"

#include "sandbox/tree/draft/databases.h"
#include "sandbox/tree/workspace/change.h"
#include "sandbox/tree/workspace/roots.h"

#include <inttypes.h>
#include <string.h>

enum { MAX_NAMED = 5 };

/* SQLite and DuckDB replay a journal into whatever database stands beside it. */
static struct view omission_database_of(const char *name)
{
    struct view whole = view_of(name);
    return view_ends(whole, ".wal") ? view_slice(whole, 0, whole.len - strlen(".wal")) : databases_group(name);
}

void omission_add_companions(bool *left, const struct survey *survey, const bool *joins)
{
    const struct changes *changes = survey->changes;
    struct map databases = {0};
    struct map folders = {0};
    for (size_t i = 0; i < changes->count; i++) {
        if (left[i])
            (void)map_slot(&databases, omission_database_of(changes->items[i].place.name));
        if (left[i] && survey->remarks[i].folder)
            (void)map_slot(&folders, view_of(survey->remarks[i].folder));
    }
    for (size_t i = 0; i < changes->count; i++)
        left[i] |= map_has(&databases, omission_database_of(changes->items[i].place.name)) ||
                   ((!joins || joins[i]) && map_has(&folders, view_of(survey->remarks[i].folder)));
    map_free(&databases, NULL);
    map_free(&folders, NULL);
}

/* What the omitted changes leave in the way, or still need. */
struct omitted {
    struct map occupied; /* folders that go on holding something */
    struct map blocked;  /* names at which no folder will stand */
    struct map contents; /* by omission_content_key */
};

/* Without a digest, a file of the same size may be the same file. */
static char *omission_content_key(const struct node *node)
{
    return node->digest.hex[0] ? string_copy(node->digest.hex) : string_format("%" PRIu64, node->size);
}

static void omitted_add(struct omitted *omitted, const struct change *change)
{
    const char *name = change->place.name;
    for (const char *slash = name; change->before.kind != NODE_ABSENT && (slash = strchr(slash, '/')); slash++)
        (void)map_slot(&omitted->occupied, (struct view){name, (size_t)(slash - name)});
    if (change->before.kind == NODE_FILE || change->before.kind == NODE_LINK)
        (void)map_slot(&omitted->blocked, view_of(name));
    if (change->after.kind == NODE_FILE && change->after.size && !node_same_content(&change->before, &change->after)) {
        AUTO_FREE char *key = omission_content_key(&change->after);
        (void)map_slot(&omitted->contents, view_of(key));
    }
}

static bool omitted_holds_up(const struct omitted *omitted, const struct change *change)
{
    const char *name = change->place.name;
    if (change->before.kind == NODE_FOLDER && change->after.kind != NODE_FOLDER &&
        map_has(&omitted->occupied, view_of(name)))
        return true;
    for (const char *slash = name; (slash = strchr(slash, '/')); slash++)
        if (map_has(&omitted->blocked, (struct view){name, (size_t)(slash - name)}))
            return true;
    if (change->before.kind != NODE_FILE || node_same_content(&change->before, &change->after))
        return false;
    AUTO_FREE char *key = omission_content_key(&change->before);
    return map_has(&omitted->contents, view_of(key));
}

void omission_add_dependents(bool *left, const struct changes *changes)
{
    struct omitted omitted = {0};
    for (size_t i = 0; i < changes->count; i++)
        if (left[i])
            omitted_add(&omitted, &changes->items[i]);
    for (bool grew = true; grew;) {
        grew = false;
        for (size_t i = 0; i < changes->count; i++) {
            if (left[i] || !omitted_holds_up(&omitted, &changes->items[i]))
                continue;
            left[i] = grew = true;
            omitted_add(&omitted, &changes->items[i]);
        }
    }
    map_free(&omitted.occupied, NULL);
    map_free(&omitted.blocked, NULL);
    map_free(&omitted.contents, NULL);
}

void omission_add_within_new(bool *left, const struct changes *changes)
{
    struct map folders = {0};
    for (size_t i = 0; i < changes->count; i++) {
        const struct change *change = &changes->items[i];
        struct view name = view_of(change->place.name);
        left[i] |= map_has(&folders, view_slice(name, 0, path_parent_length(name)));
        if (left[i] && change->after.kind == NODE_FOLDER && change->before.kind != NODE_FOLDER)
            (void)map_slot(&folders, name);
    }
    map_free(&folders, NULL);
}

size_t omission_name(struct buf *out, const struct changes *changes, const bool *chosen)
{
    size_t count = 0;
    for (size_t i = 0; i < changes->count; i++)
        if (chosen[i] && ++count <= MAX_NAMED)
            buf_format(out, "%s%.200s", count > 1 ? ", " : "", changes->items[i].place.name);
    if (count > MAX_NAMED)
        buf_format(out, " and %zu more", count - MAX_NAMED);
    return count;
}

#include "sandbox/tree/undo/undo_land.h"

#include "sandbox/tree/draft/databases.h"
#include "sandbox/tree/draft/drafting.h"
#include "sandbox/tree/undo/undo_parts.h"
#include "sandbox/tree/undo/undo_prune.h"
#include "sandbox/tree/workspace/attributes.h"
#include "sandbox/tree/workspace/change.h"
#include "sandbox/tree/workspace/land.h"
#include "sandbox/tree/workspace/node.h"

#include <string.h>

/* From `what` it takes the kind, the label unless that is NULL, and what it reverts. */
static struct undo_record record_new(const struct undo_step *step, const struct undo_record *what)
{
    struct undo_record record = {.kind = what->kind,
                                 .id = undo_record_id(step),
                                 .run = string_copy(step->run),
                                 .step = step->number,
                                 .began_ms = step->began_ms,
                                 .time_ms = clock_wall_ms(),
                                 .label = string_copy(what->label ? what->label : step->label),
                                 .by_tool = what->by_tool,
                                 .in_conversation = what->in_conversation};
    strings_extend(&record.reverts, &what->reverts);
    return record;
}

/* Landing makes missing parents that no change names, and undo must take those away too. */
static void record_add_new_parents(struct tree *tree, struct undo_record *record, struct map *known, const char *name)
{
    AUTO_FREE char *parent = string_copy(name);
    for (char *slash; (slash = strrchr(parent, '/'));) {
        *slash = '\0';
        if (map_has(known, view_of(parent)))
            return;
        (void)map_slot(known, view_of(parent));
        AUTO_PLACE struct place place = undo_place(tree, parent);
        struct node now;
        if (!workspace_examine(tree->workspace, &now, &place, &(struct error){0}) || now.kind != NODE_ABSENT)
            return;
        *ARRAY_PUSH(record->entries, record->count) =
            (struct undo_entry){.name = string_copy(parent), .after = {.kind = NODE_FOLDER, .mode = 0755}};
    }
}

/* A file that is edited hands its attributes on, so they need recording only if it goes, or another takes its place. */
static char *record_attributes(struct tree *tree, const struct change *change)
{
    enum node_kind kind = change->before.kind;
    if ((kind != NODE_FILE && kind != NODE_FOLDER) || (kind == change->after.kind && !change->attributes))
        return NULL;
    return workspace_attributes(tree->workspace, &change->place);
}

static void record_add_entries(struct tree *tree, struct undo_record *record, const struct undo_landing *landing)
{
    const struct changes *changes = landing->changes;
    struct map known = {0};
    for (size_t i = 0; i < changes->count; i++) {
        const struct change *change = &changes->items[i];
        if (change_is_touch(change))
            continue;
        (void)map_slot(&known, view_of(change->place.name));
        *ARRAY_PUSH(record->entries, record->count) =
            (struct undo_entry){.name = string_copy(change->place.name),
                                .before = change->before,
                                .after = change->after,
                                .unkept = change->unkept,
                                .spare = landing->forecast->items[i].spare,
                                .rank = landing->forecast->items[i].rank,
                                .attributes = record_attributes(tree, change)};
    }
    for (size_t i = 0; i < changes->count; i++)
        if (changes->items[i].before.kind == NODE_ABSENT)
            record_add_new_parents(tree, record, &known, changes->items[i].place.name);
    map_free(&known, NULL);
}

/* The new content of a changed file is the base against which later edits are merged. Output is never merged. Returns
 * the room that is left. */
static uint64_t record_keep_bases(struct undo_sizes *copied, const struct undo_store *store,
                                  const struct undo_landing *landing)
{
    uint64_t room = landing->forecast->spare_room;
    for (size_t i = 0; i < landing->changes->count; i++) {
        const struct change *change = &landing->changes->items[i];
        enum undo_rank rank = landing->forecast->items[i].rank;
        AUTO_BUF struct buf content = {0};
        if (change->before.kind != NODE_FILE || change->after.kind != NODE_FILE || change->unkept ||
            rank == RANK_OUTPUT || change_is_touch(change) || change->after.size > UNDO_MAX_MERGED ||
            change->after.size > room || !change_load(&content, change, (size_t)change->after.size, NULL))
            continue;
        struct digest digest = digest_of(buf_view(&content));
        undo_store_put(store, &digest, buf_view(&content));
        room -= content.len;
        copied->of[rank] += content.len;
    }
    return room;
}

/* A log that lands changes its database too, when SQLite next opens that. So the database gets an entry whose `after`
 * is unknown, with no digest and no size. */
static void record_add_database(struct undo_record *record, struct undo_sizes *copied, uint64_t *room,
                                struct tree *tree, const struct undo_store *store, struct undo_entry log)
{
    AUTO_FREE char *name = view_copy(databases_stem(log.name));
    const struct place place = drafting_place(name, false);
    struct undo_entry entry = {.rank = log.rank == RANK_OWN ? RANK_OWN : RANK_IGNORED, .part = log.part};
    AUTO_BUF struct buf content = {0};
    if (!log.after.size || !databases_look(&(struct stat){0}, tree->layout->roots[0].fd, name) ||
        !workspace_may_read(tree->workspace, &tree->rules, name, false) ||
        !workspace_examine(tree->workspace, &entry.before, &place, &(struct error){0}))
        return;
    for (size_t i = 0; i < record->count; i++)
        if (string_equal(record->entries[i].name, name))
            return;
    entry.name = string_copy(name);
    entry.after = (struct node){.kind = NODE_FILE, .mode = entry.before.mode};
    entry.unkept = entry.before.size > *room || !drafting_read_real(&content, tree, name, &entry.before);
    if (!entry.unkept)
        undo_store_put(store, &entry.before.digest, buf_view(&content));
    *room -= content.len;
    copied->of[entry.rank] += content.len;
    *ARRAY_PUSH(record->entries, record->count) = entry;
}

bool undo_land_has_record(const struct undo_landing *landing)
{
    for (size_t i = 0; i < landing->changes->count; i++)
        if (!change_is_touch(&landing->changes->items[i]))
            return true;
    return false;
}

bool undo_land(struct tree *tree, const struct undo_store *store, const struct undo_landing *landing, struct error *err)
{
    const struct landing_setup setup = {tree->folders.landings, store->objects, landing->remarks,
                                        tree->folders.staging};
    if (!undo_land_has_record(landing))
        return workspace_land(tree->workspace, landing->changes, &setup, err);
    const struct undo_record change = {.kind = UNDO_CHANGE, .by_tool = landing->by_tool};
    CLEANUP(undo_record_free)
    struct undo_record record = record_new(landing->step, landing->restoration ? landing->restoration : &change);
    struct undo_sizes copied = landing->forecast->copied;
    record_add_entries(tree, &record, landing);
    uint64_t room = record_keep_bases(&copied, store, landing);
    if (landing->of_draft)
        undo_parts_add(&record, &copied, &room, tree, store, landing->changes);
    for (size_t i = record.count; !landing->restoration && i-- > 0;)
        if (view_ends(view_of(record.entries[i].name), "-wal"))
            record_add_database(&record, &copied, &room, tree, store, record.entries[i]);
    if (!undo_store_begin(store, &record, copied, err))
        return error_prefix(err, "nothing was changed, because it could not be recorded for undo");
    if (!workspace_land(tree->workspace, landing->changes, &setup, err)) {
        /* If this fails too, whoever next opens the store settles the record. */
        (void)!undo_land_settle(store, landing, false, &(struct error){0});
        return false;
    }
    for (int rank = 0; rank < RANK_COUNT; rank++)
        landing->step->copied.of[rank] += copied.of[rank];
    return true;
}

bool undo_land_settle(const struct undo_store *store, const struct undo_landing *landing, bool landed,
                      struct error *err)
{
    AUTO_FREE char *id = undo_record_id(landing->step);
    if (!undo_land_has_record(landing))
        return true;
    return undo_store_settle(store, id, landed, err) &&
           (!landed || landing->restoration || undo_prune(store, landing->step->limits, clock_wall_ms(), err));
}

bool undo_record_fileless(const struct undo_store *store, const struct undo_step *step, const struct undo_record *what,
                          struct error *err)
{
    CLEANUP(undo_record_free) struct undo_record record = record_new(step, what);
    return undo_store_begin(store, &record, (struct undo_sizes){0}, err) &&
           undo_store_settle(store, record.id, true, err);
}

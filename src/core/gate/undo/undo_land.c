#include "core/gate/undo/undo_land.h"

#include "core/gate/state.h"
#include "core/gate/undo/undo_lock.h"
#include "core/os/source.h"
#include "core/store/undo_prune.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* From `what` it takes the kind, the step, the label unless that is NULL, and what it reverts. */
static struct undo_record record_new(struct run *run, const struct undo_record *what)
{
    const struct undo_step *step = undo_step(run, what->step);
    struct undo_record record = {.kind = what->kind,
                                 .id = string_format("%s.%" PRId64, run_id(run), ++run->undo.record_count),
                                 .run = string_copy(run_id(run)),
                                 .step = what->step,
                                 .began_ms = step->began_ms,
                                 .time_ms = clock_wall_ms(),
                                 .label = string_copy(what->label ? what->label : step->label),
                                 .by_tool = what->by_tool,
                                 .in_conversation = what->in_conversation};
    strings_extend(&record.reverts, &what->reverts);
    return record;
}

/* Landing makes missing parents that no change names, and undo must take those away too. */
static void add_new_parents(struct run *run, struct undo_record *record, struct map *known, const char *name)
{
    AUTO_FREE char *parent = string_copy(name);
    for (char *slash; (slash = strrchr(parent, '/'));) {
        *slash = '\0';
        if (map_has(known, view_of(parent)))
            return;
        (void)map_slot(known, view_of(parent));
        AUTO_PLACE struct place place = undo_place(run, parent);
        struct node now;
        if (!run->parts->workspace->examine(run->workspace, &now, &place, &(struct error){0}) ||
            now.kind != NODE_ABSENT)
            return;
        *ARRAY_PUSH(record->entries, record->count) =
            (struct undo_entry){.name = string_copy(parent), .after = {.kind = NODE_FOLDER, .mode = 0755}};
    }
}

/* A file that is edited hands its attributes on, so they need recording only if it goes, or another takes its place. */
static char *record_attributes(struct run *run, const struct change *change)
{
    enum node_kind kind = change->before.kind;
    if ((kind != NODE_FILE && kind != NODE_FOLDER) || (kind == change->after.kind && !change->attributes))
        return NULL;
    return run->parts->workspace->attributes(run->workspace, &change->place);
}

static void add_entries(struct run *run, struct undo_record *record, const struct undo_landing *landing)
{
    const struct changes *changes = landing->changes;
    struct map known = {0};
    for (size_t i = 0; i < changes->count; i++) {
        const struct change *change = &changes->items[i];
        if (change_is_touch(change))
            continue;
        (void)map_slot(&known, view_of(change->place.name));
        *ARRAY_PUSH(record->entries, record->count) = (struct undo_entry){.name = string_copy(change->place.name),
                                                                          .before = change->before,
                                                                          .after = change->after,
                                                                          .unkept = change->unkept,
                                                                          .spare = landing->forecast->items[i].spare,
                                                                          .rank = landing->forecast->items[i].rank,
                                                                          .attributes = record_attributes(run, change)};
    }
    for (size_t i = 0; i < changes->count; i++)
        if (changes->items[i].before.kind == NODE_ABSENT)
            add_new_parents(run, record, &known, changes->items[i].place.name);
    map_free(&known, NULL);
}

/* The new content of a changed file is the base against which later edits are merged. Output is never merged. */
static void keep_bases(struct undo_sizes *copied, const struct undo_store *store, const struct undo_landing *landing)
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
}

bool undo_land(struct run *run, const struct undo_store *store, const struct undo_landing *landing, struct error *err)
{
    const struct undo_record change = {.kind = UNDO_CHANGE, .step = landing->step, .by_tool = landing->by_tool};
    AUTO_FREE char *staging = string_format("%s/staging", run_folders(run)->state);
    const struct landing_setup setup = {run_folders(run)->landings, store->objects, landing->remarks, staging};
    CLEANUP(undo_record_free)
    struct undo_record record = record_new(run, landing->restoration ? landing->restoration : &change);
    add_entries(run, &record, landing);
    /* Undo takes back no mere touch, so this would be a step with nothing in it. */
    if (record.count == 0)
        return run->parts->workspace->land(run->workspace, landing->changes, &setup, err);
    struct undo_sizes copied = landing->forecast->copied;
    keep_bases(&copied, store, landing);
    if (!undo_store_begin(store, &record, copied, err))
        return error_prefix(err, "nothing was changed, because it could not be recorded for undo");
    bool landed = run->parts->workspace->land(run->workspace, landing->changes, &setup, err);
    for (int rank = 0; landed && rank < RANK_COUNT; rank++)
        undo_step(run, landing->step)->copied.of[rank] += copied.of[rank];
    bool new_work = landed && !landing->restoration;
    if (new_work)
        *ARRAY_PUSH(run->undo.landed, run->undo.landed_count) = record.step;
    struct error trouble;
    if (!undo_store_settle(store, record.id, landed, &trouble) ||
        (new_work && !undo_prune(store, undo_limits_of(run_config(run)), record.time_ms, &trouble)))
        events_notice(run_events(run), "warning", "The undo data could not be tidied: %s", trouble.message);
    return landed;
}

bool undo_record_fileless(struct run *run, const struct undo_store *store, const struct undo_record *what,
                          struct error *err)
{
    CLEANUP(undo_record_free) struct undo_record record = record_new(run, what);
    return undo_store_begin(store, &record, (struct undo_sizes){0}, err) &&
           undo_store_settle(store, record.id, true, err);
}

struct direct_note {
    struct run *run;
    int64_t step;
};

static void record_direct(void *context, struct undo_store *store, const struct error *failure)
{
    AUTO_FREE struct direct_note *note = context;
    const struct undo_record record = {.kind = UNDO_DIRECT, .step = note->step};
    struct error err;
    if (failure || !undo_record_fileless(note->run, store, &record, &err))
        events_notice(run_events(note->run), "warning", "The undo log does not know of this command: %s",
                      failure ? failure->message : err.message);
}

void undo_note_direct(struct run *run, int64_t step, const struct changes *changes)
{
    if (changes->count == 0)
        return;
    struct direct_note *note = memory_new(1, sizeof *note);
    *note = (struct direct_note){run, step};
    undo_lock(run, record_direct, note);
}

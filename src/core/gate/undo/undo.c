#include "core/gate/undo/undo.h"

#include "core/base/utf8.h"
#include "core/gate/events.h"
#include "core/gate/files/recovery.h"
#include "core/os/clock.h"
#include "core/os/source.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_LABEL = 60, MAX_NAMED = 3 };

void undo_free(struct undo *undo)
{
    for (size_t i = 0; i < undo->turn_count; i++) {
        free(undo->turns[i].prompt);
        free(undo->turns[i].label);
    }
    free(undo->turns);
    free(undo->landed);
    free(undo->label);
}

void undo_start_step(struct gate *gate, const char *text)
{
    AUTO_BUF struct buf masked = {0};
    secrets_mask(&masked, &gate->secrets, view_trim(view_of(text)));
    struct view whole = buf_view(&masked);
    struct view line = view_slice(whole, 0, view_find_byte(whole, '\n'));
    if (line.len > MAX_LABEL)
        line.len = utf8_floor(line, MAX_LABEL);
    free(gate->undo.label);
    gate->undo.label = string_format("%.*s%s", VIEW_ARGS(line), line.len < whole.len ? "…" : "");
    gate->undo.step++;
    gate->undo.copied = 0;
}

static bool needs_copy(const struct change *change)
{
    return (change->before.kind == NODE_FILE || change->before.kind == NODE_LINK) && !change_is_touch(change);
}

static uint64_t room_left(const struct gate *gate)
{
    uint64_t cap = undo_limits_of(&gate->config).max_bytes;
    return cap > gate->undo.copied ? cap - gate->undo.copied : 0;
}

char *undo_foresee(struct gate *gate, struct changes *changes)
{
    uint64_t room = room_left(gate);
    size_t count = 0;
    AUTO_BUF struct buf names = {0};
    for (size_t i = 0; i < changes->count; i++) {
        struct change *change = &changes->items[i];
        if (!needs_copy(change))
            continue;
        change->unkept = change->unkept || !change->before.digest.hex[0] || change->before.size > room;
        if (!change->unkept)
            room -= change->before.size;
        else if (++count <= MAX_NAMED)
            buf_format(&names, "%s%s", count > 1 ? ", " : "", change->place.name);
    }
    if (count > MAX_NAMED)
        buf_format(&names, " and %zu more", count - MAX_NAMED);
    return count ? string_format("This cannot be undone for %s: too large to keep a copy of (undo.maxBytes is %" PRIu64
                                 ", and no file over 256 MiB is kept).",
                                 buf_string(&names), undo_limits_of(&gate->config).max_bytes)
                 : NULL;
}

struct place undo_place(const struct gate *gate, const char *name)
{
    size_t root = 0;
    size_t skipped = 0;
    for (size_t i = 1; i < gate->layout->root_count; i++) {
        size_t length = strlen(gate->layout->roots[i].prefix);
        if (length >= skipped && string_starts(name, gate->layout->roots[i].prefix) && name[length] == '/') {
            root = i;
            skipped = length + 1;
        }
    }
    return (struct place){root, string_copy(name + skipped), string_copy(name), false};
}

bool undo_examine(struct gate *gate, struct node *node, const struct place *place, struct error *err)
{
    if (gate->parts->workspace->examine(gate->workspace, node, place, err))
        return true;
    *node = (struct node){0};
    return err->kind == ERROR_STALE;
}

/* A landing is whole or absent, so one place that shows it is proof. If later edits hide both sides, it is kept. */
static bool shows_on_disk(struct gate *gate, const struct undo_record *record)
{
    bool untouched = false;
    for (size_t i = 0; i < record->count; i++) {
        const struct undo_entry *entry = &record->entries[i];
        AUTO_PLACE struct place place = undo_place(gate, entry->name);
        struct node now;
        struct error err;
        if (!undo_examine(gate, &now, &place, &err))
            continue;
        if (node_same_content(&now, &entry->before) && now.mode == entry->before.mode)
            untouched = true;
        else if (node_same_content(&now, &entry->after))
            return true;
    }
    return !untouched;
}

/* The run that made these changes died before it could record them. */
static void record_recovered(struct gate *gate, const struct undo_record *record)
{
    for (const struct undo_entry *entry = record->entries; entry != record->entries + record->count; entry++) {
        cJSON *event = event_new(EVENT_FILE_CHANGE);
        change_describe(event,
                        &(struct change){.place.name = entry->name, .before = entry->before, .after = entry->after});
        json_set_string(event, "recovered", record->run);
        events_audit(gate, event);
    }
}

static bool settle(struct gate *gate, const struct undo_store *store, const struct undo_record *record,
                   struct error *err)
{
    bool landed = shows_on_disk(gate, record);
    if (landed)
        record_recovered(gate, record);
    return undo_store_settle(store, record->id, landed, err);
}

bool undo_open_store(struct gate *gate, struct undo_store *store, struct error *err)
{
    AUTO_UNDO_LOG struct undo_log log = {0};
    if (!undo_store_open(store, gate->folders.undo, gate->layout->roots[0].path, err))
        return false;
    if (undo_store_is_settled(store))
        return true;
    recovery_announce(gate);
    if (!undo_store_load(store, &log, err))
        return false;
    for (size_t i = 0; i < log.count; i++)
        if (!log.records[i].settled && !settle(gate, store, &log.records[i], err))
            return false;
    return true;
}

void undo_catch_up(struct gate *gate)
{
    AUTO_UNDO_STORE struct undo_store store = {0};
    struct error err;
    if (!undo_store_is_settled_for(gate->folders.undo, gate->layout->roots[0].path) &&
        !undo_open_store(gate, &store, &err))
        events_notice(gate, "warning", "An earlier run's last change could not be recorded: %s", err.message);
}

static struct undo_record record_new(struct gate *gate, enum undo_kind kind, const char *label)
{
    return (struct undo_record){.kind = kind,
                                .id = string_format("%s.%" PRId64, gate->run_id, ++gate->undo.record_count),
                                .run = string_copy(gate->run_id),
                                .step = gate->undo.step,
                                .time_ms = clock_wall_ms(),
                                .label = string_copy(label)};
}

/* Landing makes missing parents that no change names, and undo must take those away too. */
static void add_new_parents(struct gate *gate, struct undo_record *record, struct map *known, const char *name)
{
    AUTO_FREE char *parent = string_copy(name);
    for (char *slash; (slash = strrchr(parent, '/'));) {
        *slash = '\0';
        if (map_has(known, view_of(parent)))
            return;
        (void)map_slot(known, view_of(parent));
        AUTO_PLACE struct place place = undo_place(gate, parent);
        struct node now;
        if (!gate->parts->workspace->examine(gate->workspace, &now, &place, &(struct error){0}) ||
            now.kind != NODE_ABSENT)
            return;
        *ARRAY_PUSH(record->entries, record->count) =
            (struct undo_entry){.name = string_copy(parent), .after = {.kind = NODE_FOLDER, .mode = 0755}};
    }
}

/* Gives the bytes of old content that the landing keeps. */
static uint64_t add_entries(struct gate *gate, struct undo_record *record, const struct changes *changes)
{
    struct map known = {0};
    uint64_t bytes = 0;
    for (size_t i = 0; i < changes->count; i++) {
        const struct change *change = &changes->items[i];
        if (change_is_touch(change))
            continue;
        (void)map_slot(&known, view_of(change->place.name));
        *ARRAY_PUSH(record->entries, record->count) =
            (struct undo_entry){string_copy(change->place.name), change->before, change->after, change->unkept};
        bytes += needs_copy(change) && !change->unkept ? change->before.size : 0;
    }
    for (size_t i = 0; i < changes->count; i++)
        if (changes->items[i].before.kind == NODE_ABSENT)
            add_new_parents(gate, record, &known, changes->items[i].place.name);
    map_free(&known, NULL);
    return bytes;
}

/* The new content of a changed file is the base against which later edits are merged. Gives the bytes kept. */
static uint64_t keep_bases(const struct undo_store *store, const struct changes *changes, uint64_t room)
{
    uint64_t bytes = 0;
    for (size_t i = 0; i < changes->count; i++) {
        const struct change *change = &changes->items[i];
        AUTO_BUF struct buf content = {0};
        if (change->before.kind != NODE_FILE || change->after.kind != NODE_FILE || change->unkept ||
            change_is_touch(change) || !change->after.digest.hex[0] || change->after.size > UNDO_MAX_MERGED ||
            change->after.size > room - bytes || !change_load(&content, change, (size_t)change->after.size, NULL))
            continue;
        struct digest digest = digest_of(buf_view(&content));
        undo_store_put(store, &digest, buf_view(&content));
        bytes += content.len;
    }
    return bytes;
}

static bool begin(struct gate *gate, const struct undo_store *store, struct undo_record *record,
                  const struct changes *changes, struct error *err)
{
    uint64_t old = add_entries(gate, record, changes);
    gate->undo.copied += old;
    uint64_t bases = keep_bases(store, changes, room_left(gate) / 2);
    gate->undo.copied += bases;
    return undo_store_begin(store, record, old + bases, err);
}

static bool only_touches(const struct changes *changes)
{
    for (size_t i = 0; i < changes->count; i++)
        if (!change_is_touch(&changes->items[i]))
            return false;
    return true;
}

bool undo_land(struct gate *gate, const struct changes *changes, struct error *err)
{
    /* Undo restores no times, so this would be a step with nothing in it. */
    if (only_touches(changes))
        return gate->parts->workspace->land(gate->workspace, changes,
                                            &(struct landing_setup){.journals = gate->folders.landings}, err);
    const struct undo_record *restoration = changes->items[0].restoring ? gate->undo.restoration : NULL;
    CLEANUP(undo_record_free)
    struct undo_record record = restoration ? record_new(gate, restoration->kind, restoration->label)
                                            : record_new(gate, UNDO_CHANGE, gate->undo.label);
    if (restoration)
        strings_extend(&record.reverts, &restoration->reverts);
    AUTO_UNDO_STORE struct undo_store store = {0};
    if (!undo_open_store(gate, &store, err) || !begin(gate, &store, &record, changes, err))
        return error_prefix(err, "nothing was changed, because it could not be recorded for undo");
    const struct landing_setup setup = {.journals = gate->folders.landings, .keep = store.objects};
    bool landed = gate->parts->workspace->land(gate->workspace, changes, &setup, err);
    if (landed && !restoration)
        *ARRAY_PUSH(gate->undo.landed, gate->undo.landed_count) = record.step;
    struct error trouble;
    if (!undo_store_settle(&store, record.id, landed, &trouble) ||
        (landed && !restoration && !undo_store_prune(&store, undo_limits_of(&gate->config), record.time_ms, &trouble)))
        events_notice(gate, "warning", "The undo data could not be tidied: %s", trouble.message);
    return landed;
}

bool undo_record_fileless(struct gate *gate, const struct undo_store *store, const struct undo_record *what,
                          struct error *err)
{
    CLEANUP(undo_record_free) struct undo_record record = record_new(gate, what->kind, what->label);
    strings_extend(&record.reverts, &what->reverts);
    return undo_store_begin(store, &record, 0, err) && undo_store_settle(store, record.id, true, err);
}

void undo_note_direct(struct gate *gate, const struct changes *changes)
{
    if (changes->count == 0)
        return;
    const struct undo_record record = {.kind = UNDO_DIRECT, .label = gate->undo.label};
    AUTO_UNDO_STORE struct undo_store store = {0};
    struct error err;
    if (!undo_open_store(gate, &store, &err) || !undo_record_fileless(gate, &store, &record, &err))
        events_notice(gate, "warning", "The undo log does not know of this command: %s", err.message);
}

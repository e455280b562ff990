#include "sandbox/tree/undo/undo_forecast.h"

#include "sandbox/tree/changes/made.h"
#include "sandbox/tree/changes/omission.h"
#include "sandbox/tree/state.h"
#include "sandbox/tree/workspace/change.h"
#include "sandbox/tree/workspace/node.h"

#include <inttypes.h>
#include <stdlib.h>

struct forecaster {
    struct undo_forecast *forecast;
    struct tree *tree;
    struct changes *changes;
    struct survey *survey;
    bool *survives;           /* for each change: its old content is at some name afterwards */
    struct map kept;          /* digests */
    struct map build_folders; /* each ignored folder that was looked at, with a value if it is one */
};

void undo_forecast_free(struct undo_forecast *forecast)
{
    free(forecast->items);
    buf_free(&forecast->warning);
    *forecast = (struct undo_forecast){0};
}

static uint64_t forecast_subtract(uint64_t from, uint64_t amount)
{
    return from > amount ? from - amount : 0;
}

static bool forecast_has_old_content(const struct change *change)
{
    return (change->before.kind == NODE_FILE || change->before.kind == NODE_LINK) && !change_is_touch(change);
}

static void forecast_hash(const struct forecaster *caster, struct change *change, enum side side)
{
    workspace_hash(caster->tree->workspace, change, side);
}

static enum undo_rank forecast_rank(const struct change *change, const struct remark *remark)
{
    if (!remark->ignored || change->authored)
        return RANK_OWN;
    return remark->output || survey_is_disposable(change->place.name, true) ? RANK_OUTPUT : RANK_IGNORED;
}

/* A large file can only have moved to one of its size, so no others are hashed to find out. */
static void forecast_hash_possible_moves(const struct forecaster *caster)
{
    struct change *items = caster->changes->items;
    size_t count = caster->changes->count;
    for (size_t from = 0; from < count; from++) {
        for (size_t to = 0; items[from].before.identity && !change_is_touch(&items[from]) && to < count; to++) {
            if (items[to].after.kind != NODE_FILE || items[to].after.size != items[from].before.size ||
                (to == from && !node_same_content(&items[to].before, &items[to].after)))
                continue;
            forecast_hash(caster, &items[from], SIDE_BEFORE);
            forecast_hash(caster, &items[to], SIDE_AFTER);
        }
    }
}

static void forecast_mark_inherited(const struct forecaster *caster, size_t to, size_t from)
{
    struct undo_prospect *items = caster->forecast->items;
    if (items[from].rank < items[to].rank) {
        items[to].rank = items[from].rank;
        caster->survey->remarks[to].inherited = true;
    }
}

/* What stands in a cache, among dependencies, or where a command once made the same file, may later go unasked. */
static bool forecast_is_safe_place(const struct forecaster *caster, const struct change *change)
{
    const struct change later = {.place = change->place, .before = change->after};
    return !survey_is_disposable(change->place.name, true) && !made_holds(caster->tree, &later);
}

/* Maps each old content to the change of lowest rank that takes it away. */
static void forecast_find_origins(struct map *origins, const struct forecaster *caster)
{
    struct change *items = caster->changes->items;
    for (size_t i = 0; i < caster->changes->count; i++) {
        if (!forecast_has_old_content(&items[i]) || items[i].before.kind != NODE_FILE || !items[i].before.size ||
            !items[i].before.digest.hex[0])
            continue;
        void **slot = map_slot(origins, view_of(items[i].before.digest.hex));
        const struct change *other = *slot;
        if (!other || caster->forecast->items[i].rank < caster->forecast->items[other - items].rank)
            *slot = &items[i];
    }
}

static void forecast_find_moves(const struct forecaster *caster)
{
    struct change *items = caster->changes->items;
    struct map origins = {0};
    struct map anywhere = {0};
    struct map safe = {0};
    forecast_find_origins(&origins, caster);
    for (size_t i = 0; i < caster->changes->count; i++) {
        struct view digest = view_of(items[i].after.digest.hex);
        const struct change *origin = items[i].after.kind == NODE_FILE ? map_get(&origins, digest) : NULL;
        if (!origin)
            continue;
        forecast_mark_inherited(caster, i, (size_t)(origin - items));
        (void)map_slot(&anywhere, digest);
        if (origin == &items[i] || forecast_is_safe_place(caster, &items[i]))
            (void)map_slot(&safe, digest);
    }
    for (size_t i = 0; i < caster->changes->count; i++) {
        const struct map *havens = survey_is_disposable(items[i].place.name, true) ? &anywhere : &safe;
        caster->survives[i] = items[i].before.kind == NODE_FILE && map_has(havens, view_of(items[i].before.digest.hex));
        /* An edit that leaves a backup is still worth a copy, since the backup will soon be removed. */
        bool edited = items[i].after.kind == NODE_FILE && !node_same_content(&items[i].before, &items[i].after);
        caster->forecast->items[i].moved = caster->survives[i] && !edited;
    }
    map_free(&origins, NULL);
    map_free(&anywhere, NULL);
    map_free(&safe, NULL);
}

/* Cargo and other tools tag their folder of output, and CMake's has its cache. */
static bool forecast_is_build_folder(struct forecaster *caster, const char *folder)
{
    static const char *const marks[] = {"CACHEDIR.TAG", "CMakeCache.txt"};
    if (map_has(&caster->build_folders, view_of(folder)))
        return map_get(&caster->build_folders, view_of(folder));
    void **known = map_slot(&caster->build_folders, view_of(folder));
    for (size_t i = 0; i < COUNT_OF(marks); i++) {
        AUTO_FREE char *name = string_format("%s/%s", folder, marks[i]);
        AUTO_PLACE struct place place = undo_place(caster->tree, name);
        struct node node;
        if (undo_examine(caster->tree, &node, &place, &(struct error){0}) && node.kind == NODE_FILE)
            *known = caster;
    }
    return *known;
}

/* A command could plant those marks, so they count only for what a command made. Other such files may be results that
 * took hours, or somebody's backup. */
static bool forecast_is_made_again(struct forecaster *caster, size_t index)
{
    const struct change *change = &caster->changes->items[index];
    const char *folder = caster->survey->remarks[index].folder;
    return caster->forecast->items[index].rank == RANK_OUTPUT && forecast_has_old_content(change) &&
           (survey_is_disposable(change->place.name, true) || change->before.compiled ||
            (folder && forecast_is_build_folder(caster, folder)));
}

static void forecast_keep(struct forecaster *caster, size_t index, enum undo_rank claim, uint64_t *room)
{
    struct change *change = &caster->changes->items[index];
    if (change->before.size <= *room)
        forecast_hash(caster, change, SIDE_BEFORE);
    struct view digest = view_of(change->before.digest.hex);
    if (map_has(&caster->kept, digest))
        return;
    change->unkept = !digest.len || change->before.size > *room;
    if (change->unkept)
        return;
    (void)map_slot(&caster->kept, digest);
    *room -= change->before.size;
    caster->forecast->copied.of[claim] += change->before.size;
}

static void forecast_keep_rank(struct forecaster *caster, enum undo_rank rank, uint64_t *room)
{
    for (size_t i = 0; i < caster->changes->count; i++)
        if (forecast_has_old_content(&caster->changes->items[i]) && caster->forecast->items[i].rank == rank &&
            !caster->forecast->items[i].spare)
            forecast_keep(caster, i, rank, room);
}

/* All of them or none, since half of a dependency folder is of no use. */
static void forecast_keep_spares(struct forecaster *caster, uint64_t *room)
{
    struct change *items = caster->changes->items;
    uint64_t size = 0;
    for (size_t i = 0; i < caster->changes->count; i++)
        if (forecast_has_old_content(&items[i]) && caster->forecast->items[i].spare)
            size += items[i].before.size;
    uint64_t none = 0;
    uint64_t *offered = size <= *room ? room : &none;
    for (size_t i = 0; i < caster->changes->count; i++)
        if (forecast_has_old_content(&items[i]) && caster->forecast->items[i].spare)
            forecast_keep(caster, i, RANK_OUTPUT, offered);
}

/* The person's own files can push older steps out. Other ignored files get what those leave, less an eighth for the
 * rest of the step, but never less than an eighth. Output gets only what nothing else has, or that eighth where it
 * would otherwise ask. */
static void forecast_share_room(struct forecaster *caster, const struct undo_sizes *step, uint64_t max)
{
    struct tree *tree = caster->tree;
    const uint64_t *copied = caster->forecast->copied.of;
    struct undo_sizes stored = undo_store_sizes(tree->folders.undo, tree->layout->roots[0].path);
    uint64_t own_room = forecast_subtract(max, step->of[RANK_OWN] + step->of[RANK_IGNORED]);
    forecast_keep_rank(caster, RANK_OWN, &own_room);

    uint64_t room = forecast_subtract(max - max / 8, stored.of[RANK_OWN] + copied[RANK_OWN]);
    room = forecast_subtract(room > max / 8 ? room : max / 8, step->of[RANK_IGNORED]);
    room = room < own_room ? room : own_room;
    forecast_keep_rank(caster, RANK_IGNORED, &room);

    uint64_t unused =
        forecast_subtract(max, stored.of[RANK_OWN] + stored.of[RANK_IGNORED] + copied[RANK_OWN] + copied[RANK_IGNORED]);
    room = room < max / 8 ? room : max / 8;
    room = room > unused ? room : unused;
    forecast_keep_rank(caster, RANK_OUTPUT, &room);
    room = forecast_subtract(unused, copied[RANK_OUTPUT]);
    forecast_keep_spares(caster, &room);
    caster->forecast->spare_room = forecast_subtract(own_room, copied[RANK_IGNORED] + copied[RANK_OUTPUT]) / 2;
}

static void forecast_warn(const struct forecaster *caster, uint64_t max)
{
    struct changes *changes = caster->changes;
    AUTO_FREE bool *unkept = memory_new(changes->count + 1, sizeof *unkept);
    AUTO_FREE bool *foreign = memory_new(changes->count + 1, sizeof *foreign);
    for (size_t i = 0; i < changes->count; i++) {
        struct change *change = &changes->items[i];
        bool disposable =
            caster->forecast->items[i].rank == RANK_OUTPUT && survey_is_disposable(change->place.name, true);
        caster->forecast->items[i].moved |= caster->survives[i] && change->unkept;
        caster->forecast->items[i].spare |= caster->forecast->items[i].moved;
        unkept[i] = change->unkept && !caster->forecast->items[i].moved;
        foreign[i] = change->use.foreign && !disposable;
        change->irreversible = (unkept[i] && !caster->forecast->items[i].spare) || foreign[i];
    }
    AUTO_BUF struct buf names = {0};
    if (omission_name(&names, changes, unkept))
        buf_format(&caster->forecast->warning,
                   "This cannot be undone for %s: there is no room for a copy (undo.maxBytes is %" PRIu64 "). ",
                   buf_string(&names), max);
    buf_truncate(&names, 0);
    if (omission_name(&names, changes, foreign))
        buf_format(&caster->forecast->warning,
                   "Another user owns %s. Undo cannot give that back, and their programs may be writing it. ",
                   buf_string(&names));
}

void undo_foresee(struct undo_forecast *forecast, struct tree *tree, const struct undo_step *step,
                  struct changes *changes, struct survey *survey)
{
    AUTO_FREE bool *survives = memory_new(changes->count + 1, sizeof *survives);
    struct forecaster caster = {
        .forecast = forecast, .tree = tree, .changes = changes, .survey = survey, .survives = survives};
    uint64_t max = step->limits.max_bytes;
    forecast->items = memory_new(changes->count + 1, sizeof *forecast->items);
    for (size_t i = 0; i < changes->count; i++) {
        changes->items[i].unkept = false;
        forecast->items[i].rank = forecast_rank(&changes->items[i], &survey->remarks[i]);
    }
    forecast_hash_possible_moves(&caster);
    forecast_find_moves(&caster);
    for (size_t i = 0; i < changes->count; i++)
        forecast->items[i].spare = forecast->items[i].moved || forecast_is_made_again(&caster, i);
    forecast_share_room(&caster, &step->copied, max);
    /* Undo removes a file only if it is as the step left it, and can be kept for a redo. */
    for (size_t i = 0; i < changes->count; i++)
        if (changes->items[i].after.size <= max && !change_is_touch(&changes->items[i]))
            forecast_hash(&caster, &changes->items[i], SIDE_AFTER);
    forecast_warn(&caster, max);
    map_free(&caster.kept, NULL);
    map_free(&caster.build_folders, NULL);
}

void undo_foresee_more(struct undo_forecast *forecast, const struct changes *changes, size_t first)
{
    forecast->items = memory_resize(forecast->items, changes->count + 1, sizeof *forecast->items);
    for (size_t i = first; i < changes->count; i++) {
        forecast->items[i] = (struct undo_prospect){.rank = RANK_OWN};
        forecast->copied.of[RANK_OWN] += changes->items[i].before.size;
    }
}

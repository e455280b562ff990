#include "sandbox/tree/workspace/schedule.h"

#include "core/base/map.h"
#include "core/os/file.h"
#include "sandbox/tree/workspace/beneath.h"
#include "sandbox/tree/workspace/change.h"
#include "sandbox/tree/workspace/node.h"
#include "sandbox/tree/workspace/pairing.h"
#include "sandbox/tree/workspace/use.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct schedule {
    const struct workspace *workspace;
    struct scheduled *items; /* parents before what they hold */
    size_t count;
    struct map changed[WORKSPACE_MAX_ROOTS];   /* from a relative path to its item */
    struct map parents[WORKSPACE_MAX_ROOTS];   /* folders that no change names, and that exist or are planned */
    struct map opened[WORKSPACE_MAX_ROOTS];    /* read-only folders that are made writable for the while */
    struct map stand_ins[WORKSPACE_MAX_ROOTS]; /* for each folder, what staging_find_stand_in gave */
    struct writer_search writers;
    struct steps *steps;
};

static void schedule_free(struct schedule *schedule)
{
    writer_search_free(&schedule->writers);
    for (size_t i = 0; i < WORKSPACE_MAX_ROOTS; i++) {
        map_free(&schedule->changed[i], NULL);
        map_free(&schedule->parents[i], NULL);
        map_free(&schedule->opened[i], NULL);
        map_free(&schedule->stand_ins[i], free);
    }
}

static bool has_content(const struct node *node)
{
    return node->kind == NODE_FILE || node->kind == NODE_LINK;
}

/* Whether what stands there has to go first, as opposed to being swapped or staying. */
static bool schedule_withdraws(const struct change *change)
{
    if (change->before.kind == NODE_FOLDER)
        return change->after.kind != NODE_FOLDER;
    return has_content(&change->before) && !has_content(&change->after);
}

static int compare_items(const void *left_item, const void *right_item)
{
    const struct scheduled *left = left_item;
    const struct scheduled *right = right_item;
    return strcmp(left->change->place.name, right->change->place.name);
}

static bool check_place(struct schedule *schedule, struct scheduled *item, struct error *err)
{
    const struct change *change = item->change;
    const char *name = change->place.name;
    const char *leaf;
    struct node now = {0};
    /* Below a file or a link there is nothing. Planning refuses such a parent unless it is being replaced. */
    AUTO_FD int parent = beneath_parent(item->root->fd, change->place.relative, &leaf);
    if (parent < 0 && errno != ENOENT && errno != ENOTDIR && errno != ELOOP)
        return open_failure(name, err);
    if (parent >= 0 && !node_examine(&now, &item->seen, parent, leaf, -1, name, err))
        return false;
    item->stays = now.kind == NODE_FILE && use_keeps_file(change, &item->seen);
    if (now.kind == NODE_FILE && !item->stays)
        item->writers = writer_search_ask(&schedule->writers, parent, leaf, &item->seen);
    if (item->writers == WRITERS_SOME)
        return change_refuse_written(name, err);
    if (node_same_content(&now, &change->before))
        return true;
    return error_set(err, ERROR_STALE, "%s changed since it was read; read it again", name);
}

/* SQLite keeps its latest commits in a journal, and would replay those into whatever file took the database's place. */
static bool check_journals(const struct schedule *schedule, const struct scheduled *item, struct error *err)
{
    enum { SMALLEST_PAGE = 512 };
    static const char *const endings[] = {"-wal", "-journal"};
    const struct change *change = item->change;
    if (!S_ISREG(item->seen.st_mode) || item->seen.st_size % SMALLEST_PAGE || item->stays ||
        (change->after.kind == NODE_ABSENT && !change->restoring))
        return true;
    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        AUTO_FREE char *path = string_format("%s%s", change->place.relative, endings[i]);
        struct stat journal;
        if (!map_has(&schedule->changed[change->place.root], view_of(path)) &&
            step_look(&(struct step){.root = item->root}, path, &journal) && journal.st_size > 0 &&
            status_modified_ns(&journal) > status_modified_ns(&item->seen))
            return error_set(err, ERROR_STALE,
                             "conflict: %s holds later commits to %s, which would be lost; open that database once so "
                             "that they are written back, and try again",
                             path, change->place.name);
    }
    return true;
}

static bool schedule_check(struct schedule *schedule, const struct changes *changes, struct error *err)
{
    for (; schedule->count < changes->count; schedule->count++) {
        const struct change *change = &changes->items[schedule->count];
        const struct root *root = &schedule->workspace->layout.roots[change->place.root];
        schedule->items[schedule->count] =
            (struct scheduled){.change = change, .root = root, .departure = NOT_FOUND, .arrival = NOT_FOUND};
    }
    qsort(schedule->items, schedule->count, sizeof *schedule->items, compare_items);
    for (size_t at = 0; at < schedule->count; at++) {
        struct scheduled *item = &schedule->items[at];
        const struct place *place = &item->change->place;
        void **slot = map_slot(&schedule->changed[place->root], view_of(place->relative));
        if (*slot)
            return error_set(err, ERROR_INVALID, "%s is changed twice in one action", place->name);
        *slot = item;
        if (!*place->relative)
            return error_set(err, ERROR_INVALID, "a root of the workspace cannot be replaced or removed");
        if (!check_place(schedule, item, err))
            return false;
    }
    for (size_t i = 0; i < schedule->count; i++)
        if (!check_journals(schedule, &schedule->items[i], err))
            return false;
    return true;
}

static bool is_occupied(const struct root *root, struct view relative)
{
    const char *leaf;
    struct stat status;
    AUTO_FREE char *path = view_copy(relative);
    AUTO_FD int parent = beneath_parent(root->fd, path, &leaf);
    return parent >= 0 && fstatat(parent, leaf, &status, AT_SYMLINK_NOFOLLOW) == 0;
}

static bool is_folder(const struct root *root, struct view relative)
{
    AUTO_FREE char *path = view_copy(relative);
    AUTO_FD int fd = beneath_open(root->fd, path, O_DIRECTORY);
    return fd >= 0;
}

static bool is_writable_folder(const struct root *root, struct view relative)
{
    AUTO_FREE char *path = view_copy(relative);
    AUTO_FD int fd = beneath_open(root->fd, path, O_DIRECTORY);
    return fd >= 0 && faccessat(fd, ".", W_OK | X_OK, 0) == 0;
}

/* The nearest writable folder that no change touches. New files inherit from it. */
static char *schedule_find_refuge(const struct schedule *schedule, const struct scheduled *item)
{
    const struct place *place = &item->change->place;
    struct view folder = view_of(place->relative);
    do
        folder.len = path_parent_length(folder);
    while (folder.len && (map_has(&schedule->changed[place->root], folder) ||
                          map_has(&schedule->opened[place->root], folder) || !is_writable_folder(item->root, folder)));
    return view_copy(folder);
}

static const char *schedule_find_stand_in(struct schedule *schedule, const struct scheduled *item, const char *refuge)
{
    struct map *known = &schedule->stand_ins[item->change->place.root];
    if (!map_has(known, view_of(refuge))) {
        AUTO_FD int folder = beneath_open(item->root->fd, refuge, O_DIRECTORY);
        *map_slot(known, view_of(refuge)) =
            string_copy(staging_find_stand_in(&schedule->steps->staging, folder, schedule->steps->token));
    }
    return map_get(known, view_of(refuge));
}

/* A name in the staging folder if possible, and otherwise in the refuge. Giving a folder a new parent needs the right
 * to write in it, so another user's is not moved there. */
static char *schedule_name_spare(struct schedule *schedule, const struct scheduled *item, const char *refuge)
{
    AUTO_FREE char *leaf =
        string_format(SPARE_PREFIX "%016" PRIx64 "-%zu", schedule->steps->token, schedule->steps->count);
    const char *stand_in = schedule_find_stand_in(schedule, item, refuge);
    if (!stand_in || (S_ISDIR(item->seen.st_mode) && item->seen.st_uid != geteuid()))
        return path_join(refuge, leaf);
    AUTO_FREE char *staged = path_join(stand_in, leaf);
    return string_format("/%s", staged);
}

/* A step for `path`, which is the item's or that of a folder above it. */
static struct step *add_step(struct schedule *schedule, enum step_kind kind, const struct scheduled *item,
                             struct view path, unsigned mode)
{
    struct step planned = {
        .kind = kind, .root = item->root, .staging = &schedule->steps->staging, .path = view_copy(path), .mode = mode};
    if (kind != STEP_MODE && kind != STEP_ARRIVE) {
        planned.refuge = schedule_find_refuge(schedule, item);
        planned.spare = schedule_name_spare(schedule, item, planned.refuge);
    }
    if (kind == STEP_WITHDRAW || kind == STEP_SWAP || kind == STEP_DEPART)
        planned.seen = status_identity(&item->seen);
    struct step *step = ARRAY_PUSH(schedule->steps->items, schedule->steps->count);
    *step = planned;
    return step;
}

static struct view path_of(const struct scheduled *item)
{
    return view_of(item->change->place.relative);
}

/* Plans the folders above `path` that are missing, outermost first. */
static bool plan_parents(struct schedule *schedule, const struct scheduled *item, struct view path, struct error *err)
{
    const struct place *place = &item->change->place;
    struct view folder = {path.data, path_parent_length(path)};
    if (!folder.len || map_has(&schedule->parents[place->root], folder))
        return true;
    const struct scheduled *named = map_get(&schedule->changed[place->root], folder);
    if (named && named->change->after.kind == NODE_FOLDER)
        return true;
    (void)map_slot(&schedule->parents[place->root], folder);
    if (!named && is_folder(item->root, folder))
        return true;
    if (named ? named->change->after.kind != NODE_ABSENT : is_occupied(item->root, folder))
        return error_set(err, ERROR_INVALID, "cannot create %s: %.*s is not a folder", place->name, VIEW_ARGS(folder));
    if (!plan_parents(schedule, item, folder, err))
        return false;
    add_step(schedule, STEP_FOLDER, item, folder, (0777 & ~schedule->workspace->umask) | S_IRWXU);
    return true;
}

static bool has_exact_mode(const struct change *change)
{
    return change->exact_mode || change->source;
}

static unsigned final_mode(const struct schedule *schedule, const struct scheduled *item)
{
    const struct change *change = item->change;
    if (change->before.kind != change->after.kind)
        return change->after.mode & 0777 & ~(has_exact_mode(change) ? 0 : schedule->workspace->umask);
    /* Where the change leaves the mode alone, a chmod that the user made meanwhile stands. */
    return (change->after.mode == change->before.mode ? item->seen.st_mode : change->after.mode) & 0777;
}

static void plan_departure(struct schedule *schedule, struct scheduled *item)
{
    if (!item->target) {
        item->departure = schedule->steps->count;
        add_step(schedule, STEP_WITHDRAW, item, path_of(item), 0);
    } else if (item->target->leader == item->target) {
        item->renaming = schedule->steps->count;
        add_step(schedule, STEP_DEPART, item, path_of(item), 0);
    }
}

static bool plan_renamed(struct schedule *schedule, struct scheduled *item, struct error *err)
{
    struct steps *steps = schedule->steps;
    if (item->leader != item) {
        struct view within = view_from(path_of(item), path_of(item->leader).len + 1);
        *map_slot(&steps->items[item->leader->renaming].carried, within) = &item->origin->seen;
        steps->carried++;
        return true;
    }
    if (!plan_parents(schedule, item, path_of(item), err))
        return false;
    item->renaming = steps->count;
    struct step *arrival = add_step(schedule, STEP_ARRIVE, item, path_of(item), 0);
    const struct step *departure = &steps->items[item->origin->renaming];
    arrival->spare = string_copy(departure->spare);
    arrival->seen = departure->seen;
    return true;
}

static bool plan_arrival(struct schedule *schedule, struct scheduled *item, struct error *err)
{
    const struct change *change = item->change;
    if (item->origin)
        return plan_renamed(schedule, item, err);
    if (item->stays && change_is_chmod(change))
        add_step(schedule, STEP_MODE, item, path_of(item), change->after.mode & 0777)->old_mode =
            item->seen.st_mode & 0777;
    if (change->after.kind == NODE_ABSENT || item->stays)
        return true;
    if (!plan_parents(schedule, item, path_of(item), err))
        return false;
    unsigned mode = final_mode(schedule, item);
    if (has_content(&change->after)) {
        item->arrival = schedule->steps->count;
        if (has_content(&change->before))
            item->departure = item->arrival;
        add_step(schedule, has_content(&change->before) ? STEP_SWAP : STEP_PLACE, item, path_of(item), mode);
    } else if (change->before.kind != NODE_FOLDER) {
        item->arrival = schedule->steps->count;
        add_step(schedule, STEP_FOLDER, item, path_of(item), mode | S_IRWXU);
    }
    return true;
}

static void open_folder(struct schedule *schedule, const struct scheduled *item, struct view path)
{
    struct map *opened = &schedule->opened[item->change->place.root];
    AUTO_FREE char *relative = view_copy(path);
    struct stat status;
    if (!path.len || map_has(opened, path) || !step_look(&(struct step){.root = item->root}, relative, &status) ||
        !S_ISDIR(status.st_mode) || (status.st_mode & S_IRWXU) == S_IRWXU || status.st_uid != geteuid())
        return;
    (void)map_slot(opened, path);
    unsigned mode = status.st_mode & 0777;
    add_step(schedule, STEP_MODE, item, path, mode | S_IRWXU)->old_mode = mode;
}

/* A command can make a folder writable, change what it holds, and close it again. A tool's edit gets no such help. */
static void plan_opening(struct schedule *schedule, const struct scheduled *item)
{
    struct view path = path_of(item);
    if (has_exact_mode(item->change))
        open_folder(schedule, item, (struct view){path.data, path_parent_length(path)});
    if (item->change->before.kind == NODE_FOLDER)
        open_folder(schedule, item, path);
}

/* Closes the folders that the first `count` steps opened, but for those whose mode a change decides. */
static void plan_closing(struct schedule *schedule, size_t count)
{
    for (size_t i = count; i-- > 0;) {
        const struct step opening = schedule->steps->items[i];
        if (!map_has(&schedule->changed[opening.root - schedule->workspace->layout.roots], view_of(opening.path)))
            add_step(schedule, STEP_MODE, &(struct scheduled){.root = opening.root}, view_of(opening.path),
                     opening.old_mode)
                ->old_mode = opening.mode;
    }
}

static void plan_mode(struct schedule *schedule, const struct scheduled *item)
{
    unsigned mode = final_mode(schedule, item);
    const struct scheduled *old = item->origin ? item->origin : item;
    unsigned now = old->change->before.kind == NODE_FOLDER ? old->seen.st_mode & 0777 : mode | S_IRWXU;
    if (map_has(&schedule->opened[item->change->place.root], path_of(old)))
        now |= S_IRWXU;
    if (mode != now)
        add_step(schedule, STEP_MODE, item, path_of(item), mode)->old_mode = now;
}

/* Departures from the inside out, arrivals from the outside in, and folders' modes last, since one may be read-only. */
static bool schedule_plan(struct schedule *schedule, struct error *err)
{
    for (size_t i = 0; i < schedule->count; i++)
        plan_opening(schedule, &schedule->items[i]);
    size_t openings = schedule->steps->count;
    for (size_t i = schedule->count; i-- > 0;)
        if (schedule_withdraws(schedule->items[i].change))
            plan_departure(schedule, &schedule->items[i]);
    for (size_t i = 0; i < schedule->count; i++)
        if (!plan_arrival(schedule, &schedule->items[i], err))
            return false;
    plan_closing(schedule, openings);
    for (size_t i = schedule->count; i-- > 0;)
        if (schedule->items[i].change->after.kind == NODE_FOLDER)
            plan_mode(schedule, &schedule->items[i]);
    return true;
}

bool schedule_changes(struct steps *steps, struct scheduled *items, const struct workspace *workspace,
                      const struct changes *changes, struct error *err)
{
    CLEANUP(schedule_free)
    struct schedule schedule = {
        .workspace = workspace, .items = items, .writers.deputy = workspace->deputy, .steps = steps};
    if (!schedule_check(&schedule, changes, err))
        return false;
    pairing_find(items, schedule.count);
    return schedule_plan(&schedule, err);
}

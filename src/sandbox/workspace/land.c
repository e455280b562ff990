#include "sandbox/workspace/land.h"

#include "core/base/map.h"
#include "core/os/file.h"
#include "sandbox/workspace/beneath.h"
#include "sandbox/workspace/node.h"
#include "sandbox/workspace/stage.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

struct item {
    const struct change *change;
    const struct root *root;
    struct stat seen;
    size_t content_step; /* the step that brings the new content, or NOT_FOUND */
};

struct landing {
    const struct workspace *workspace;
    struct item *items; /* parents before what they hold */
    size_t count;
    struct map changed[WORKSPACE_MAX_ROOTS]; /* from a relative path to its item */
    struct map parents[WORKSPACE_MAX_ROOTS]; /* folders that no change names, and that exist or are planned */
    struct steps steps;
    uint64_t token; /* makes the spare names this landing's own */
};

static void landing_free(struct landing *landing)
{
    for (size_t i = 0; i < WORKSPACE_MAX_ROOTS; i++) {
        map_free(&landing->changed[i], NULL);
        map_free(&landing->parents[i], NULL);
    }
    steps_free(&landing->steps);
    free(landing->items);
}

static bool has_content(const struct node *node)
{
    return node->kind == NODE_FILE || node->kind == NODE_LINK;
}

/* Whether what stands there has to go first, as opposed to being swapped or staying. */
static bool withdraws(const struct change *change)
{
    if (change->before.kind == NODE_FOLDER)
        return change->after.kind != NODE_FOLDER;
    return has_content(&change->before) && !has_content(&change->after);
}

static int compare_items(const void *left_item, const void *right_item)
{
    const struct item *left = left_item;
    const struct item *right = right_item;
    return strcmp(left->change->place.name, right->change->place.name);
}

static bool check_request(const struct change *change, struct error *err)
{
    const char *name = change->place.name;
    struct view content = buf_view(&change->content);
    if (!*change->place.relative)
        return error_set(err, ERROR_INVALID, "a root of the workspace cannot be replaced or removed");
    if (change->before.size > NODE_MAX_HASHED)
        return error_set(err, ERROR_LIMIT, "%s is too large to keep a copy of; change it with a command", name);
    if (change->after.kind == NODE_LINK && view_find_byte(content, '\0') != NOT_FOUND)
        return error_set(err, ERROR_INVALID, "the target of the link %s holds a NUL", name);
    if (!has_content(&change->after) || !change->after.digest.hex[0])
        return true;
    struct digest digest = digest_of(content);
    return digest_equal(&digest, &change->after.digest) ||
           error_set(err, ERROR_INVALID, "the content for %s is not what was decided on", name);
}

static bool check_place(struct item *item, struct error *err)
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
    if (now.kind == change->before.kind && (!has_content(&now) || digest_equal(&now.digest, &change->before.digest)))
        return true;
    return error_set(err, ERROR_STALE, "%s changed since it was read; read it again", name);
}

static bool check(struct landing *landing, const struct changes *changes, struct error *err)
{
    landing->items = memory_new(changes->count + 1, sizeof *landing->items);
    for (; landing->count < changes->count; landing->count++) {
        const struct change *change = &changes->items[landing->count];
        const struct root *root = &landing->workspace->layout.roots[change->place.root];
        landing->items[landing->count] = (struct item){.change = change, .root = root, .content_step = NOT_FOUND};
    }
    qsort(landing->items, landing->count, sizeof *landing->items, compare_items);
    for (struct item *item = landing->items; item < landing->items + landing->count; item++) {
        const struct place *place = &item->change->place;
        void **slot = map_slot(&landing->changed[place->root], view_of(place->relative));
        if (*slot)
            return error_set(err, ERROR_INVALID, "%s is changed twice in one action", place->name);
        *slot = item;
        if (!check_request(item->change, err) || !check_place(item, err))
            return false;
    }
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

/* A name in the nearest folder that exists and that no change touches. Each move then stays on one file system, and the
 * name can still be removed at the end. */
static char *spare_name(const struct landing *landing, const struct item *item)
{
    const struct place *place = &item->change->place;
    struct view folder = view_of(place->relative);
    do
        folder.len = path_parent_length(folder);
    while (folder.len && (map_has(&landing->changed[place->root], folder) || !is_folder(item->root, folder)));
    return string_format("%.*s%s.holdfast-%016" PRIx64 "-%zu", VIEW_ARGS(folder), folder.len ? "/" : "", landing->token,
                         landing->steps.count);
}

static struct step *add_step(struct landing *landing, enum step_kind kind, const struct item *item, unsigned mode)
{
    char *spare = kind == STEP_FOLDER || kind == STEP_MODE ? NULL : spare_name(landing, item);
    struct step *step = ARRAY_PUSH(landing->steps.items, landing->steps.count);
    *step = (struct step){kind, item->root, string_copy(item->change->place.relative), spare, mode, item->seen, false};
    return step;
}

/* Plans the folders above `path` that are missing, outermost first. */
static bool plan_parents(struct landing *landing, const struct item *item, struct view path, struct error *err)
{
    const struct place *place = &item->change->place;
    struct view folder = {path.data, path_parent_length(path)};
    if (!folder.len || map_has(&landing->parents[place->root], folder))
        return true;
    const struct item *named = map_get(&landing->changed[place->root], folder);
    if (named && named->change->after.kind == NODE_FOLDER)
        return true;
    (void)map_slot(&landing->parents[place->root], folder);
    if (!named && is_folder(item->root, folder))
        return true;
    if (named ? named->change->after.kind != NODE_ABSENT : is_occupied(item->root, folder))
        return error_set(err, ERROR_INVALID, "cannot create %s: %.*s is not a folder", place->name, VIEW_ARGS(folder));
    if (!plan_parents(landing, item, folder, err))
        return false;
    add_step(landing, STEP_FOLDER, item, 0777)->path[folder.len] = '\0';
    return true;
}

static unsigned final_mode(const struct landing *landing, const struct item *item)
{
    const struct change *change = item->change;
    if (change->before.kind != change->after.kind)
        return change->after.mode & 0777 & ~landing->workspace->umask;
    /* Where the change leaves the mode alone, a chmod that the user made meanwhile stands. */
    return (change->after.mode == change->before.mode ? item->seen.st_mode : change->after.mode) & 0777;
}

static bool plan_arrival(struct landing *landing, struct item *item, struct error *err)
{
    const struct change *change = item->change;
    if (change->after.kind == NODE_ABSENT)
        return true;
    if (!plan_parents(landing, item, view_of(change->place.relative), err))
        return false;
    if (has_content(&change->after)) {
        item->content_step = landing->steps.count;
        add_step(landing, has_content(&change->before) ? STEP_SWAP : STEP_PLACE, item, final_mode(landing, item));
    } else if (change->before.kind != NODE_FOLDER) {
        add_step(landing, STEP_FOLDER, item, 0700);
        item->seen.st_mode = S_IFDIR | 0700;
    }
    return true;
}

/* Departures from the inside out, arrivals from the outside in, and folders' modes last, since one may be read-only. */
static bool plan(struct landing *landing, struct error *err)
{
    for (size_t i = landing->count; i-- > 0;)
        if (withdraws(landing->items[i].change))
            add_step(landing, STEP_WITHDRAW, &landing->items[i], 0);
    for (size_t i = 0; i < landing->count; i++)
        if (!plan_arrival(landing, &landing->items[i], err))
            return false;
    for (size_t i = landing->count; i-- > 0;) {
        const struct item *item = &landing->items[i];
        if (item->change->after.kind == NODE_FOLDER && final_mode(landing, item) != (item->seen.st_mode & 0777))
            add_step(landing, STEP_MODE, item, final_mode(landing, item));
    }
    return true;
}

static bool stage(const struct landing *landing, const char *keep, struct error *err)
{
    for (const struct item *item = landing->items; item < landing->items + landing->count; item++) {
        if (keep && has_content(&item->change->before) && !stage_keep(item->root, item->change, keep, err))
            return false;
        if (item->content_step != NOT_FOUND &&
            !stage_content(&landing->steps.items[item->content_step], item->change, err))
            return false;
    }
    return true;
}

bool workspace_land(struct workspace *workspace, const struct changes *changes, const struct landing_setup *setup,
                    struct error *err)
{
    CLEANUP(landing_free) struct landing landing = {.workspace = workspace};
    random_fill(&landing.token, sizeof landing.token);
    if (!check(&landing, changes, err) || !plan(&landing, err))
        return false;
    if (stage(&landing, setup->keep, err))
        return steps_commit(&landing.steps, err);
    steps_abandon(&landing.steps);
    return false;
}

#include "sandbox/tree/mirror/collection.h"

#include "core/os/file.h"
#include "sandbox/tree/draft/databases.h"
#include "sandbox/tree/draft/output.h"
#include "sandbox/tree/harvest/harvest.h"
#include "sandbox/tree/mirror/joblog.h"
#include "sandbox/tree/mirror/records.h"
#include "sandbox/tree/mirror/yielding.h"
#include "sandbox/tree/state.h"
#include "sandbox/tree/workspace/beneath.h"
#include "sandbox/tree/workspace/stack.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MAX_STEM = 200 };

/* A folder of the upper layer whose mode would not have let it be filled. */
struct narrow_folder {
    char *name;
    unsigned mode;
};

struct collection {
    struct mirror *mirror;
    struct stack view;
    int upper;
    struct narrow_folder *narrow;
    size_t narrow_count;
    struct strings rewound;

    struct error *err;
};

/* One name that the mirror has, or was given. A mode is 0 where nothing stands. */
struct finding {
    const char *name;
    const char *leaf;
    int folder;                    /* the mirror's */
    const struct mirrored *parent; /* either may be NULL */
    const struct mirrored *record;
    struct stat own;
    struct stat shown; /* by the workspace */
    bool outgrown;     /* what the workspace has there is not known to the mirror */
};

static bool collection_fail(const struct collection *collection, const char *name)
{
    return error_errno(collection->err, "cannot collect the job's change to %.200s", name);
}

static bool collection_check_depth(const struct collection *collection, const char *name)
{
    return (view_count_byte(view_of(name), '/') <= HARVEST_MAX_DEPTH && strlen(name) <= HARVEST_MAX_NAME) ||
           error_set(collection->err, ERROR_LIMIT, "a path is over %d folders deep or %d bytes long: %.200s",
                     HARVEST_MAX_DEPTH, HARVEST_MAX_NAME, name);
}

static int collection_open(int parent, const char *leaf, const struct stat *status)
{
    if ((status->st_mode & S_IRWXU) != S_IRWXU && fchmodat(parent, leaf, status->st_mode | S_IRWXU, 0) != 0)
        return -1;
    return beneath_open(parent, leaf, O_DIRECTORY);
}

static bool collection_set_mode(struct collection *collection, int folder, const char *name, unsigned mode)
{
    if ((mode & S_IRWXU) != S_IRWXU)
        *ARRAY_PUSH(collection->narrow, collection->narrow_count) = (struct narrow_folder){string_copy(name), mode};
    return folder >= 0 && fchmod(folder, (mode_t)(mode | S_IRWXU)) == 0;
}

static int collection_reach_parent(struct collection *collection, const char *name, const char **leaf);

/* Opens the upper layer's folder `name`. One that is missing is made with the workspace's mode, which is no change. */
static int collection_reach(struct collection *collection, const char *name)
{
    AUTO_FD int folder = beneath_open(collection->upper, name, O_DIRECTORY);
    struct stat status;
    if (folder >= 0 && (fstat(folder, &status) != 0 || (status.st_mode & S_IRWXU) == S_IRWXU))
        return fd_take(&folder);
    if (folder < 0) {
        const char *leaf;
        AUTO_FD int parent = errno == ENOENT ? collection_reach_parent(collection, name, &leaf) : -1;
        if (parent < 0 || mkdirat(parent, leaf, 0700) != 0)
            return -1;
        folder = beneath_open(parent, leaf, O_DIRECTORY);
        if (!stack_look(&collection->view, name, &status) || !S_ISDIR(status.st_mode))
            status.st_mode = 0777 & ~collection->mirror->setup.tree->workspace->umask;
    }
    return collection_set_mode(collection, folder, name, status.st_mode & 0777) ? fd_take(&folder) : -1;
}

static int collection_reach_parent(struct collection *collection, const char *name, const char **leaf)
{
    size_t length = path_parent_length(view_of(name));
    AUTO_FREE char *parent = view_copy((struct view){name, length});
    *leaf = name + length + (length > 0);
    return collection_reach(collection, parent);
}

/* Removing an attribute needs the right to write. */
static bool collection_disarm(int folder, const char *leaf, const struct stat *status)
{
    bool narrow = (status->st_mode & 0600) != 0600;
    if (narrow && fchmodat(folder, leaf, status->st_mode | 0600, 0) != 0)
        return false;
    AUTO_FD int fd = beneath_open(folder, leaf, 0);
    return fd >= 0 && beneath_strip_attributes(fd) && (!narrow || fchmod(fd, status->st_mode) == 0);
}

/* Moves an entry into the upper layer as `name`, with all that it holds. On a plain file system the job could make the
 * marks that an overlay obeys, so whiteouts stay behind, files lose theirs, and folders are made anew. */
static bool collection_take(struct collection *collection, int folder, const char *leaf, const char *name)
{
    struct stat status;
    if (fstatat(folder, leaf, &status, AT_SYMLINK_NOFOLLOW) != 0)
        return collection_fail(collection, name);
    if (!collection_check_depth(collection, name))
        return false;
    if (!S_ISDIR(status.st_mode)) {
        const char *target;
        AUTO_FD int parent = collection_reach_parent(collection, name, &target);
        return stack_is_whiteout(&status) ||
               (parent >= 0 && (!S_ISREG(status.st_mode) || collection_disarm(folder, leaf, &status)) &&
                renameat(folder, leaf, parent, target) == 0) ||
               collection_fail(collection, name);
    }
    AUTO_FD int from = collection_open(folder, leaf, &status);
    AUTO_FD int made = collection_reach(collection, name);
    AUTO_STRINGS struct strings leaves = {0};
    if (from < 0 || !collection_set_mode(collection, made, name, status.st_mode & 0777))
        return collection_fail(collection, name);
    fd_close(&made);
    bool taken = fd_list(&leaves, from, name, collection->err);
    for (size_t i = 0; taken && i < leaves.count; i++) {
        AUTO_FREE char *inner = path_join(name, leaves.items[i]);
        taken = collection_take(collection, from, leaves.items[i], inner);
    }
    return taken;
}

/* Whether the job was shown all that the workspace has there, so that it knew what it removed. */
static bool collection_saw_all(const struct collection *collection, const struct mirrored *record, const char *name)
{
    if (!record || record->standing != STANDING_COPIED || record->diverged)
        return false;
    if (record->kind != NODE_FOLDER)
        return true;
    AUTO_STACK struct stack folder = STACK_EMPTY;
    AUTO_STRINGS struct strings leaves = {0};
    bool all = stack_open(&folder, &collection->view, name) && stack_list(&leaves, &folder, name, NULL);
    stack_close(&folder);
    for (size_t i = 0; all && i < leaves.count; i++) {
        AUTO_FREE char *inner = path_join(name, leaves.items[i]);
        all = collection_saw_all(collection, map_get(&record->children, view_of(leaves.items[i])), inner);
    }
    return all;
}

static bool collection_remove(struct collection *collection, const struct mirrored *record, const char *name)
{
    if (collection_saw_all(collection, record, name)) {
        const char *leaf;
        AUTO_FD int parent = collection_reach_parent(collection, name, &leaf);
        /* If something stands there, an earlier collection has moved it out of the mirror. */
        return (parent >= 0 && (stack_make_whiteout(parent, leaf) || errno == EEXIST)) ||
               collection_fail(collection, name);
    }
    size_t position = 0;
    for (const struct map_entry *entry;
         record && record->standing == STANDING_COPIED && (entry = map_next(&record->children, &position));) {
        AUTO_FREE char *inner = path_join(name, entry->key);
        if (!collection_remove(collection, entry->value, inner))
            return false;
    }
    return true;
}

static bool collection_visit_folder(struct collection *collection, int folder, const char *name,
                                    const struct mirrored *record, bool outgrown);

static bool collection_enter(struct collection *collection, const struct finding *found)
{
    const struct mirrored *record = found->record && found->record->kind == NODE_FOLDER ? found->record : NULL;
    unsigned mode = found->own.st_mode & 0777;
    AUTO_FD int folder = collection_open(found->folder, found->leaf, &found->own);
    if (folder < 0)
        return collection_fail(collection, found->name);
    if (record && record->standing == STANDING_COPIED && !found->outgrown && mode != record->mode) {
        AUTO_FD int made = collection_reach(collection, found->name);
        if (!collection_set_mode(collection, made, found->name, mode))
            return collection_fail(collection, found->name);
    }
    return collection_visit_folder(collection, folder, found->name, record,
                                   found->outgrown || (record && record->standing == STANDING_OUTGROWN));
}

/* A build that has made the same bytes again has still made its output newer. The mirror itself gives later times to
 * the draft's sources, and to each file that has no `identity`. */
static bool collection_is_touched(const struct collection *collection, const struct finding *found)
{
    const struct draft *draft = collection->mirror->setup.tree->draft;
    return found->record->identity && status_modified_ns(&found->own) > found->record->modified_ns &&
           !(draft && manifest_held(&draft->manifest, found->name)->kind == HELD_SOURCE);
}

static bool collection_is_idle_index(const struct collection *collection, const struct finding *found)
{
    AUTO_FREE char *name = view_copy(databases_stem(found->name));
    AUTO_FREE char *leaf = view_copy(databases_stem(found->leaf));
    /* A database that the job has written to has left the mirror by now. */
    return records_find(collection->mirror, view_of(name)) && databases_is_at(found->folder, leaf);
}

static bool collection_has_rival_companion(const struct finding *found)
{
    for (const char *const *ending = databases_endings; found->parent && *ending; ending++) {
        AUTO_FREE char *leaf = string_format("%s%s", found->leaf, *ending);
        const struct mirrored *record = map_get(&found->parent->children, view_of(leaf));
        if (record && record->diverged)
            return true;
    }
    return false;
}

static bool collection_visit(struct collection *collection, const struct finding *found)
{
    const struct mirrored *record = found->record;
    if (record && record->standing == STANDING_SHARED)
        return true;
    if (!found->own.st_mode || stack_is_whiteout(&found->own))
        return found->outgrown || collection_remove(collection, record, found->name);
    if (S_ISDIR(found->own.st_mode) &&
        (S_ISDIR(found->shown.st_mode) || (record && record->kind == NODE_FOLDER && !found->shown.st_mode)))
        return collection_enter(collection, found);
    /* The index of a log is of no use without that. */
    if (view_ends(view_of(found->leaf), "-shm") && collection_is_idle_index(collection, found))
        return true;
    bool database = records_is_own_database(found->parent, found->folder, found->leaf);
    bool same = record && !database && records_match(record, found->folder, found->leaf, &found->own);
    if (same && (record->kind == NODE_LINK || (found->own.st_mode & 0777) == record->mode)) {
        if (found->outgrown || !collection_saw_all(collection, record, found->name))
            return true;
        if (collection_is_touched(collection, found))
            return collection_take(collection, found->folder, found->leaf, found->name);
        if (record->rewound)
            strings_add(&collection->rewound, found->name);
        return true;
    }
    if (!found->shown.st_mode ||
        (!found->outgrown && collection_saw_all(collection, record, found->name) &&
         !yielding_is_in_use(collection->mirror, found->name) && !(database && collection_has_rival_companion(found))))
        return collection_take(collection, found->folder, found->leaf, found->name);
    return same || yielding_contest(collection->mirror, found->folder, found->name, collection->err);
}

static bool collection_visit_folder(struct collection *collection, int folder, const char *name,
                                    const struct mirrored *record, bool outgrown)
{
    AUTO_STRINGS struct strings leaves = {0};
    AUTO_STACK struct stack shown = STACK_EMPTY;
    if (!collection_check_depth(collection, name) || !fd_list(&leaves, folder, name, collection->err))
        return false;
    (void)!stack_open(&shown, &collection->view, name);
    size_t position = 0;
    for (const struct map_entry *entry; record && (entry = map_next(&record->children, &position));)
        if (entry->value)
            strings_add(&leaves, entry->key);
    strings_sort(&leaves);
    for (size_t i = 0; i < leaves.count; i++) {
        const char *leaf = leaves.items[i];
        if (i && string_equal(leaf, leaves.items[i - 1]))
            continue;
        AUTO_FREE char *inner = path_join(name, leaf);
        struct finding found = {.name = inner, .leaf = leaf, .folder = folder, .parent = record, .outgrown = outgrown};
        found.record = record ? map_get(&record->children, view_of(leaf)) : NULL;
        if (fstatat(folder, leaf, &found.own, AT_SYMLINK_NOFOLLOW) != 0 && errno != ENOENT)
            return collection_fail(collection, inner);
        if (stack_find(&shown, leaf, &found.shown) < 0)
            found.shown.st_mode = 0;
        if (!collection_visit(collection, &found))
            return false;
    }
    return true;
}

/* The job may have built from what such a file held before. The mirror's is newer than that output, and the workspace's
 * is not. */
static bool collection_take_rewound(struct collection *collection)
{
    AUTO_STRINGS struct strings written = {0};
    bool taken = fd_list(&written, collection->upper, "the job's layer", collection->err);
    for (size_t i = 0; taken && written.count && i < collection->rewound.count; i++) {
        const char *leaf;
        AUTO_FD int folder = beneath_parent(collection->mirror->copy, collection->rewound.items[i], &leaf);
        taken = collection_take(collection, folder, leaf, collection->rewound.items[i]);
    }
    return taken;
}

/* An earlier collection may have filled the upper layer, in part or whole. */
static bool collection_gather(struct collection *collection)
{
    struct mirror *mirror = collection->mirror;
    AUTO_FD int top = beneath_open(mirror->copy, "", O_DIRECTORY);
    if (!mirror->collected && !yielding_clear_shares(mirror, collection->upper, collection->err))
        return false;
    if (mirror->collecting_ns && !yielding_clear_all(mirror, collection->upper, collection->err))
        return false;
    if (mirror->collected)
        return true;
    if (!mirror->collecting_ns && !joblog_note_collecting(mirror))
        return collection_fail(collection, "the workspace");
    return collection_visit_folder(collection, top, "", &mirror->root, false) && collection_take_rewound(collection) &&
           (joblog_note_collected(mirror) || collection_fail(collection, "the workspace"));
}

char *collection_name_version(const struct mirror *mirror, const char *name, size_t attempt)
{
    const char *leaf = path_leaf(name);
    /* A database's companions must go on being named after it. */
    size_t stem = databases_group(leaf).len;
    AUTO_FREE char *first =
        string_format("%.*s" OUTPUT_JOB_MARK "%" PRId64, (int)((size_t)(leaf - name) + size_min(stem, MAX_STEM)), name,
                      mirror->setup.job);
    return attempt == 1 ? string_format("%s%s", first, leaf + stem)
                        : string_format("%s-%zu%s", first, attempt, leaf + stem);
}

/* A free name beside `name`, or in the nearest folder above it that is left. The caller frees it. */
static char *collection_name_beside(const struct collection *collection, const char *name)
{
    struct stack result = collection->view;
    result.folders[STACK_UPPER] = collection->upper;
    struct view above = {name, path_parent_length(view_of(name))};
    AUTO_FREE char *parent = view_copy(above);
    struct stat status;
    while (*parent && !(stack_look(&result, parent, &status) && S_ISDIR(status.st_mode)))
        parent[path_parent_length(view_of(parent))] = '\0';
    AUTO_FREE char *moved = path_join(parent, path_leaf(name));
    for (size_t attempt = 1;; attempt++) {
        char *chosen = collection_name_version(collection->mirror, moved, attempt);
        if (!stack_look(&result, chosen, &status) && !stack_look(&collection->view, chosen, &status))
            return chosen;
        free(chosen);
    }
}

static bool collection_place_set_aside(struct collection *collection)
{
    struct mirror *mirror = collection->mirror;
    strings_free(&mirror->beside);
    for (size_t i = 0; i < mirror->set_aside.count; i++) {
        AUTO_FREE char *number = string_format("%zu", i);
        /* It had gone, or an earlier collection has placed it. */
        if (fstatat(mirror->aside, number, &(struct stat){0}, AT_SYMLINK_NOFOLLOW) != 0 && errno == ENOENT)
            continue;
        AUTO_FREE char *name = collection_name_beside(collection, mirror->set_aside.items[i]);
        strings_add(&mirror->beside, name);
        if (!collection_take(collection, mirror->aside, number, name) ||
            !tree_remove(mirror->aside, number, collection->err))
            return false;
    }
    return true;
}

bool collection_make(struct mirror *mirror, const char *layer, struct error *err)
{
    AUTO_FREE char *path = path_join(layer, PLAN_LAYER_UPPER);
    AUTO_FD int upper = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    struct stat top;
    /* An earlier harvest has changed the layer's mode, which the job never could. */
    if (upper < 0 || fchmod(mirror->copy, 0700) != 0 || fstat(mirror->setup.tree->layout->roots[0].fd, &top) != 0 ||
        fchmod(upper, (top.st_mode & 0777) | S_IRWXU) != 0)
        return error_errno(err, "cannot open %s", path);
    struct collection collection = {
        .mirror = mirror, .view = stack_of(&mirror->setup.tree->view.layout.roots[0]), .upper = upper, .err = err};
    bool made = collection_gather(&collection) && collection_place_set_aside(&collection);
    /* The deepest come last in the list, and must get their modes first. */
    for (size_t i = collection.narrow_count; i-- > 0;) {
        AUTO_FD int folder = beneath_open(upper, collection.narrow[i].name, O_DIRECTORY);
        (void)fchmod(folder, (mode_t)collection.narrow[i].mode);
        free(collection.narrow[i].name);
    }
    free(collection.narrow);
    strings_free(&collection.rewound);

    return made;
}

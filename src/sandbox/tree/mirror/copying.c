#include "sandbox/tree/mirror/copying.h"

#include "core/os/clock.h"
#include "core/os/descriptor.h"
#include "sandbox/tree/changes/survey.h"
#include "sandbox/tree/draft/build_times.h"
#include "sandbox/tree/draft/databases.h"
#include "sandbox/tree/draft/output.h"
#include "sandbox/tree/masks/mask_orders.h"
#include "sandbox/tree/mirror/joblog.h"
#include "sandbox/tree/mirror/records.h"
#include "sandbox/tree/mirror/sharing.h"
#include "sandbox/tree/mirror/writing.h"
#include "sandbox/tree/workspace/beneath.h"
#include "sandbox/tree/workspace/holders.h"
#include "sandbox/tree/workspace/node.h"
#include "sandbox/tree/workspace/traversal.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

/* Some file systems round their times down to two seconds, so a newer file could change again unseen. */
enum { COARSE_TICK_MS = 2100 };
enum { SAVING_MS = 1000 };

/* What one slice of the work has at hand. */
struct copying {
    struct mirror *mirror;
    struct tree *tree;
    struct output_rules rules;
    bool may_defer;
    struct strings masked; /* the absolute paths that a command could not read */
    int64_t masked_ns;     /* when those were listed; 0 before that */

    /* The folder of the last name, since the next one is mostly there too. */
    char *parent;
    struct stack shown;
    int target; /* the mirror's; -1 until it is needed */
};

/* One name. */
struct visit {
    const char *name;
    const char *leaf;
    struct mirrored *parent;
    struct stat status; /* of what the workspace has */
    int level;
};

static void copying_leave(struct copying *copying)
{
    string_replace(&copying->parent, NULL);
    stack_close(&copying->shown);
    fd_close(&copying->target);
}

static int copying_target(struct copying *copying)
{
    if (copying->target < 0)
        copying->target = writing_reach(copying->mirror, view_of(copying->parent));
    return copying->target;
}

static void copying_fail(struct mirror *mirror, const char *name)
{
    struct error err;
    (void)!error_errno(&err, "cannot copy %.200s for the job", name);
    if (mirror->started)
        mirror_tell_stale(mirror, name, err.message);
    else if (!mirror->failure.message[0])
        mirror->failure = err;
}

static struct mirrored *copying_record(struct mirror *mirror, struct visit *visit, struct mirrored fresh)
{
    void **slot = map_slot(&visit->parent->children, view_of(visit->leaf));
    const struct mirrored *old = *slot;
    if (!old || old->sum != fresh.sum || old->mode != fresh.mode || old->standing != fresh.standing ||
        old->diverged != fresh.diverged || old->modified_ns != fresh.modified_ns)
        joblog_note_record(mirror, visit->name, &fresh);
    if (!*slot)
        *slot = memory_new(1, sizeof fresh);
    fresh.children = ((struct mirrored *)*slot)->children;
    fresh.beside_secret = ((struct mirrored *)*slot)->beside_secret;
    *(struct mirrored *)*slot = fresh;
    return *slot;
}

static bool copying_is_output(struct copying *copying, const char *name)
{
    return output_unit(&copying->rules, name, false) > 0;
}

/* Takes a name out of the mirror and forgets it. What the job has added in a folder stays. False if a mount is there.
 */
static bool copying_retire(struct copying *copying, struct mirrored *parent, const char *name)
{
    struct mirror *mirror = copying->mirror;
    const char *leaf = path_leaf(name);
    struct mirrored *record = map_get(&parent->children, view_of(leaf));
    bool whole = !mirror->started || record->standing != STANDING_SHARED;
    size_t position = 0;
    for (const struct map_entry *entry; (entry = map_next(&record->children, &position));) {
        AUTO_FREE char *inner = path_join(name, entry->key);
        whole &= !entry->value || copying_retire(copying, record, inner);
    }
    if (!whole)
        return false;
    const char *same;
    AUTO_FD int folder = beneath_parent(mirror->copy, name, &same);
    struct stat status;
    if (folder >= 0 && fstatat(folder, leaf, &status, AT_SYMLINK_NOFOLLOW) == 0) {
        if (record->kind == NODE_FOLDER)
            (void)unlinkat(folder, leaf, AT_REMOVEDIR);
        else if (!mirror->started || records_match(record, folder, leaf, &status) ||
                 (!S_ISDIR(status.st_mode) && !copying_is_output(copying, name) &&
                  writing_set_aside(mirror, folder, leaf, name)))
            (void)unlinkat(folder, leaf, 0);
    }
    records_free(record);
    joblog_note_record(mirror, name, NULL);
    *map_slot(&parent->children, view_of(leaf)) = NULL;
    return true;
}

/* Rules go by name, so a file with several is withheld if any of them is. */
static bool copying_is_alias(struct copying *copying, const struct visit *visit)
{
    if (!S_ISREG(visit->status.st_mode) || visit->status.st_nlink == 1 || visit->level != STACK_REAL)
        return false;
    if (status_changed_ns(&visit->status) >= copying->masked_ns) {
        strings_free(&copying->masked);
        copying->masked_ns = drafting_now_ns(copying->tree);
        if (!scans_masked(masks_scans(copying->tree), &(struct underlay){0}, &copying->masked, &(struct error){0})) {
            copying->masked_ns = 0;
            return true;
        }
    }
    AUTO_FREE char *path = path_join(copying->tree->layout->roots[0].path, visit->name);
    return strings_contain(&copying->masked, path);
}

/* A connection that the job has open to a log would not notice new content, so that database is the job's too. */
static bool copying_meets_database(const struct visit *visit, int folder)
{
    AUTO_FREE char *leaf = view_copy(databases_group(visit->leaf));
    AUTO_FREE char *index = string_format("%s-shm", leaf);
    return records_is_own_database(visit->parent, folder, leaf) || holders_ask_kernel(folder, index) == WRITERS_SOME;
}

/* Source must be current in the mirror, so the job's version makes way. Its output stays, as it does on an overlay,
 * since a database would not survive being swapped under it. */
static bool copying_deliver(struct copying *copying, const struct visit *visit, const struct mirrored *record,
                            struct mirrored *fresh, struct view content)
{
    struct mirror *mirror = copying->mirror;
    int folder = copying_target(copying);
    struct stat status;
    if (folder < 0)
        return false;
    bool contested = mirror->started && fstatat(folder, visit->leaf, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
                     !records_match(record, folder, visit->leaf, &status);
    if (contested && records_match(fresh, folder, visit->leaf, &status)) {
        if ((status.st_mode & 0777) == fresh->mode)
            return true;
        contested = false;
    }
    contested |= mirror->started && copying_meets_database(visit, folder);
    fresh->diverged = contested && copying_is_output(copying, visit->name);
    if (fresh->diverged && !survey_is_cache(visit->name)) {
        AUTO_FREE char *unit =
            view_copy((struct view){visit->name, (size_t)output_unit(&copying->rules, visit->name, false)});
        mirror_tell_stale(mirror, unit, "the job and somebody else both wrote there, and the job keeps its own");
    }
    return fresh->diverged || ((!contested || writing_set_aside(mirror, folder, visit->leaf, visit->name)) &&
                               writing_put(mirror, folder, visit->leaf, fresh, content));
}

/* A build goes by times. What has only grown at its end is a log, and no product of one. */
static void copying_note_time(struct copying *copying, const struct visit *visit, const struct mirrored *record,
                              struct mirrored *fresh, struct view content)
{
    bool output = copying_is_output(copying, visit->name);
    bool grown = record && record->size < content.len &&
                 records_sum(view_slice(content, 0, (size_t)record->size)) == record->sum;
    fresh->rewound = record && !output && fresh->modified_ns < record->modified_ns;
    if (visit->level == STACK_REAL && !(grown && record->size) && !survey_is_cache(visit->name) &&
        (output || node_is_object_code(copying->shown.folders[STACK_REAL], visit->leaf)) &&
        !strings_contain(&copying->mirror->products, visit->name))
        strings_add(&copying->mirror->products, visit->name);
}

/* The person has built from other sources than the draft's, so those must be newer than what has just come. Each time
 * wakes the job's watchers, so a file that stays open, such as a database, counts only once it is closed. */
static void copying_renew_sources(struct mirror *mirror)
{
    AUTO_STRINGS struct strings products = mirror->products;
    mirror->products = (struct strings){0};
    for (size_t i = 0; i < products.count; i++) {
        const char *leaf;
        AUTO_FD int folder = beneath_parent(mirror->setup.tree->layout->roots[0].fd, products.items[i], &leaf);
        if (folder >= 0 && holders_ask_kernel(folder, leaf) == WRITERS_SOME)
            strings_add(&mirror->products, products.items[i]);
    }
    if (mirror->products.count < products.count)
        build_times_renew_in(mirror->setup.tree, mirror->copy);
}

/* Returns false if the workspace's file cannot be had. */
static bool copying_visit_file(struct copying *copying, struct visit *visit, const struct mirrored *record)
{
    AUTO_BUF struct buf content = {0};
    if (!records_load(&content, &visit->status, copying->shown.folders[visit->level], visit->leaf) ||
        copying_is_alias(copying, visit))
        return false;
    bool settled = status_changed_ns(&visit->status) / NS_PER_MS + COARSE_TICK_MS < clock_wall_ms();
    struct mirrored fresh = {.kind = records_kind_of(&visit->status),
                             .mode = visit->status.st_mode & 0777,
                             .size = content.len,
                             .sum = records_sum(buf_view(&content)),
                             .origin = settled ? records_stamp(&visit->status) : 0,
                             .modified_ns = status_modified_ns(&visit->status),
                             .drafted = visit->level != STACK_REAL};
    if (record && record->sum == fresh.sum && record->size == fresh.size && record->mode == fresh.mode) {
        fresh.diverged = record->diverged;
        fresh.identity = record->identity;
        fresh.rewound = record->rewound;
        /* A `touch` is passed on. The new time that a file gets as it lands is not. */
        if (fresh.modified_ns > record->modified_ns && (fresh.drafted || !record->drafted)) {
            (void)utimensat(copying_target(copying), visit->leaf, NULL, AT_SYMLINK_NOFOLLOW);
            fresh.identity = 0;
        }
    } else if (!copying_deliver(copying, visit, record, &fresh, buf_view(&content))) {
        /* What is there now must not pass for the job's change to the present file. */
        copying_fail(copying->mirror, visit->name);
        fresh = record ? *record : fresh;
        fresh.origin = 0;
        fresh.diverged = true;
    } else if (copying->mirror->started && !fresh.diverged && fresh.kind == NODE_FILE) {
        copying_note_time(copying, visit, record, &fresh, buf_view(&content));
    }
    copying_record(copying->mirror, visit, fresh);
    return true;
}

static void copying_queue_children(struct copying *copying, const char *name, const struct mirrored *record)
{
    const struct stack view = stack_of(&copying->tree->view.layout.roots[0]);
    AUTO_STACK struct stack folder = STACK_EMPTY;
    AUTO_STRINGS struct strings leaves = {0};
    (void)(stack_open(&folder, &view, name) && stack_list(&leaves, &folder, name, NULL));
    size_t position = 0;
    for (const struct map_entry *entry; (entry = map_next(&record->children, &position));)
        if (entry->value)
            strings_add(&leaves, entry->key);
    strings_sort(&leaves);
    for (size_t i = leaves.count; i-- > 0;)
        if (!i || !string_equal(leaves.items[i], leaves.items[i - 1]))
            strings_take(&copying->mirror->pending, path_join(name, leaves.items[i]));
}

/* The mirror's folders stay writable, whatever the workspace's are. */
static void copying_visit_folder(struct copying *copying, struct visit *visit, const struct mirrored *record,
                                 struct mirrored fresh)
{
    fresh.mode = (visit->status.st_mode & 0777) | S_IRWXU;
    bool changed = !record || record->mode != fresh.mode;
    record = copying_record(copying->mirror, visit, fresh);
    AUTO_FD int folder = changed ? writing_reach(copying->mirror, view_of(visit->name)) : -1;
    if (changed && (folder < 0 || fchmod(folder, (mode_t)fresh.mode) != 0))
        copying_fail(copying->mirror, visit->name);
    if (fresh.standing == STANDING_COPIED)
        copying_queue_children(copying, visit->name, record);
}

/* Gives the record's kind, standing and `unit`. */
static struct mirrored copying_classify(struct copying *copying, const struct visit *visit)
{
    struct tree *tree = copying->tree;
    struct mirrored fresh = {.kind = visit->level < 0 ? NODE_ABSENT : records_kind_of(&visit->status)};
    bool folder = fresh.kind == NODE_FOLDER;
    if (fresh.kind == NODE_ABSENT || view_count_byte(view_of(visit->name), '/') >= TRAVERSAL_MAX_DEPTH)
        return (struct mirrored){0};
    if (!workspace_may_read(tree->workspace, &tree->rules, visit->name, folder)) {
        visit->parent->beside_secret |= !folder;
        return folder ? (struct mirrored){.kind = NODE_FOLDER, .standing = STANDING_WITHHELD} : (struct mirrored){0};
    }
    bool git = folder && string_equal(visit->leaf, ".git");
    fresh.unit = folder && !git && output_unit(&copying->rules, visit->name, true) == (int)strlen(visit->name);
    bool large = fresh.unit ? sharing_is_large(&tree->view.layout.roots[0], visit->name)
                            : !folder && (uint64_t)visit->status.st_size > MIRROR_MAX_FILE;
    if (large && copying_is_alias(copying, visit))
        return (struct mirrored){0};
    if (git || large)
        fresh.standing = copying->mirror->started ? STANDING_OUTGROWN : STANDING_SHARED;
    return fresh;
}

static void copying_outgrow(struct mirror *mirror, struct visit *visit, const struct mirrored *record,
                            struct mirrored fresh)
{
    fresh = record ? *record : fresh;
    fresh.standing = STANDING_OUTGROWN;
    copying_record(mirror, visit, fresh);
    if (!survey_is_cache(visit->name))
        mirror_tell_stale(mirror, visit->name,
                          string_equal(visit->leaf, ".git") ? "it is a new git directory"
                                                            : "it has become too large for the job to follow");
}

/* An editor saves a secret under a harmless name first, and then renames it. */
static bool copying_may_be_saving(const struct copying *copying, const struct visit *visit)
{
    int64_t age_ms = clock_wall_ms() - status_changed_ns(&visit->status) / NS_PER_MS;
    return copying->may_defer && visit->parent->beside_secret && visit->level == STACK_REAL && age_ms < SAVING_MS &&
           age_ms > -SAVING_MS;
}

static void copying_update(struct copying *copying, struct visit *visit)
{
    struct mirror *mirror = copying->mirror;
    struct mirrored *record = map_get(&visit->parent->children, view_of(visit->leaf));
    if (record && mirror->started && record->standing >= STANDING_SHARED)
        return;
    if (record && visit->level >= 0 && record->origin == records_stamp(&visit->status))
        return;
    struct mirrored fresh = copying_classify(copying, visit);
    if (record &&
        (record->kind != fresh.kind || (record->standing != fresh.standing && fresh.standing != STANDING_OUTGROWN))) {
        if (!copying_retire(copying, visit->parent, visit->name))
            return;
        record = NULL;
    }
    if (!record && fresh.kind == NODE_FILE && copying_may_be_saving(copying, visit)) {
        strings_add(&mirror->deferred, visit->name);
    } else if (fresh.standing == STANDING_OUTGROWN) {
        copying_outgrow(mirror, visit, record, fresh);
    } else if (fresh.kind == NODE_FOLDER) {
        copying_visit_folder(copying, visit, record, fresh);
    } else if (fresh.standing == STANDING_SHARED) {
        if (!writing_put(mirror, copying_target(copying), visit->leaf, copying_record(mirror, visit, fresh), VIEW("")))
            copying_fail(mirror, visit->name);
    } else if (fresh.kind != NODE_ABSENT && !copying_visit_file(copying, visit, record) && record) {
        (void)copying_retire(copying, visit->parent, visit->name);
    }
}

static void copying_visit(struct copying *copying, const char *name)
{
    struct view above = {name, path_parent_length(view_of(name))};
    struct visit visit = {
        .name = name, .leaf = name + above.len + (above.len > 0), .parent = records_find(copying->mirror, above)};
    if (!visit.parent || visit.parent->kind != NODE_FOLDER || visit.parent->standing != STANDING_COPIED)
        return;
    if (!copying->parent || !view_is(above, copying->parent)) {
        const struct stack view = stack_of(&copying->tree->view.layout.roots[0]);
        copying_leave(copying);
        copying->parent = view_copy(above);
        (void)!stack_open(&copying->shown, &view, copying->parent);
    }
    visit.level = stack_find(&copying->shown, visit.leaf, &visit.status);
    copying_update(copying, &visit);
}

size_t copying_choose(struct mirror *mirror, const char *name)
{
    const struct mirrored *record = &mirror->root;
    struct view rest = view_of(name);
    for (struct view leaf; view_split(&rest, '/', &leaf);) {
        size_t length = (size_t)(leaf.data - name) + leaf.len;
        record = map_get(&record->children, leaf);
        if (record && record->standing != STANDING_COPIED && name[length])
            return NOT_FOUND;
        /* A unit is measured whenever it changes. */
        if (!record || record->unit || record->kind != NODE_FOLDER)
            return length;
    }
    return strlen(name);
}

void copying_advance(struct mirror *mirror, int64_t until_ms)
{
    struct tree *tree = mirror->setup.tree;
    struct copying copying = {
        .mirror = mirror, .tree = tree, .rules = output_rules_of(tree, -1), .shown = STACK_EMPTY, .target = -1};
    copying.may_defer = mirror->started && until_ms != INT64_MAX;
    struct strings *pending = &mirror->pending;
    while (pending->count && !mirror->failure.message[0] && clock_steady_ms() <= until_ms) {
        AUTO_FREE char *name = pending->items[--pending->count];
        pending->items[pending->count] = NULL;
        if (*name)
            copying_visit(&copying, name);
        else
            copying_queue_children(&copying, "", &mirror->root);
    }
    copying_leave(&copying);
    copying_renew_sources(mirror);
    strings_free(&copying.masked);
    output_rules_free(&copying.rules);
}

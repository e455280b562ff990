#include "sandbox/tree/draft/selection.h"

#include "core/base/utf8.h"
#include "core/os/descriptor.h"
#include "sandbox/tree/changes/omission.h"
#include "sandbox/tree/changes/survey.h"
#include "sandbox/tree/draft/databases.h"
#include "sandbox/tree/draft/hunks.h"
#include "sandbox/tree/draft/units.h"
#include "sandbox/tree/draft/upkeep.h"
#include "sandbox/tree/repository/repository.h"
#include "sandbox/tree/state.h"
#include "sandbox/tree/workspace/beneath.h"
#include "sandbox/tree/workspace/change.h"
#include "sandbox/tree/workspace/node.h"
#include "sandbox/tree/workspace/stack.h"
#include "sandbox/tree/workspace/use.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

struct choosing {
    struct tree *tree;
    const cJSON *op;
    enum mode mode;
    struct changes *changes;
    struct strings *remarks;
};

/* A client has a name as events give it, with U+FFFD for bytes that are not UTF-8. */
static bool selection_lists(const cJSON *list, const char *name)
{
    AUTO_BUF struct buf spelt = {0};
    const cJSON *item = NULL;
    if (list)
        utf8_repair(&spelt, view_of(name));
    cJSON_ArrayForEach(item, list) {
        if (cJSON_IsString(item) && path_below(buf_string(&spelt), item->valuestring))
            return true;
    }
    return false;
}

bool selection_lists_database(const struct tree *tree, const cJSON *list, const char *name)
{
    const cJSON *item = NULL;
    cJSON_ArrayForEach(item, list) {
        if (cJSON_IsString(item) && !string_equal(item->valuestring, name) &&
            view_equal(databases_group(item->valuestring), databases_group(name)))
            return units_is_of_database(&tree->draft->manifest, name);
    }
    return false;
}

bool selection_covers(const cJSON *op, const char *name)
{
    return (!json_array(op, "only") || selection_lists(json_array(op, "only"), name)) &&
           !selection_lists(json_array(op, "leave"), name);
}

bool selection_must_wait(const struct tree *tree, const cJSON *op)
{
    /* The gate offers a draft for a mode in which steps land beside running commands anyway, or while it runs none. */
    return json_true(op, "offer") ? drafting_is_mounted(tree) : drafting_is_held(tree);
}

bool selection_has_any(const struct tree *tree, enum mode mode)
{
    size_t position = 0;
    for (const struct map_entry *entry;
         drafting_has_layer(tree) && (entry = map_next(&tree->draft->manifest.paths, &position));) {
        const struct draft_path *path = entry->value;
        if (path->held.kind == HELD_OUTPUT
                ? mode == MODE_AUTO && !path->held.left
                : drafting_shows(path) && !path->conflict && !(mode == MODE_AUTO && path->held.left))
            return true;
    }
    return repository_facts_of(tree).holds;
}

bool selection_is_partial(const struct tree *tree, const cJSON *op, const struct changes *changes)
{
    struct map chosen = {0};
    for (size_t i = 0; i < changes->count; i++)
        (void)map_slot(&chosen, view_of(changes->items[i].place.name));
    bool partial = !selection_covers(op, ".git") || cJSON_GetArraySize(json_array(op, "hunks"));
    size_t position = 0;
    for (const struct map_entry *entry; !partial && (entry = map_next(&tree->draft->manifest.paths, &position));) {
        const struct draft_path *path = entry->value;
        partial = path->held.kind == HELD_SOURCE && drafting_shows(path) && !map_has(&chosen, view_of(path->name));
    }
    map_free(&chosen, NULL);
    return partial;
}

/* With `strict` that is a failure. */
static bool selection_hold_up(const struct choosing *choosing, const char *name, const char *why, struct error *err)
{
    if (json_true(choosing->op, "strict"))
        return error_set(err, ERROR_CHECK, "nothing was landed, because of a conflict in %.300s: %s", name, why);
    strings_take(choosing->remarks, string_format("%.200s stays in the draft: %s.", name, why));
    return true;
}

static bool selection_add_source(const struct choosing *choosing, const struct draft_path *path, struct error *err)
{
    const struct held *held = &path->held;
    bool unasked = choosing->mode == MODE_AUTO && json_true(choosing->op, "offer");
    if (!held_is_pending(held) || !selection_covers(choosing->op, path->name) || (unasked && held->left))
        return true;
    if (path->conflict)
        return selection_hold_up(choosing, path->name, path->conflict, err);
    bool folder = (held->now.kind == NODE_ABSENT ? held->base.kind : held->now.kind) == NODE_FOLDER;
    struct change *change = ARRAY_PUSH(choosing->changes->items, choosing->changes->count);
    *change = (struct change){.place = {0, string_copy(path->name), string_copy(path->name), folder},
                              .before = held->base,
                              .after = held->now,
                              .exact_mode = true,
                              .authored = true,
                              .attributes = string_copy(held->attributes),
                              .unit = -1};
    if (held->now.kind == NODE_FILE)
        change->source = manifest_path(&choosing->tree->draft->manifest, "layer", path->name);
    if (held->now.kind == NODE_LINK && !drafting_load(&change->content, choosing->tree, path, KIB(4)))
        return error_set(err, ERROR_FAILED, "cannot read the draft's link %s", path->name);
    return hunks_leave_out(change, choosing->tree, path, json_array(choosing->op, "hunks"), err);
}

/* A path that is named for landing is a unit, or lies in one. A folder around a unit does not name it. */
static bool selection_names_unit(const cJSON *op, const char *name)
{
    AUTO_BUF struct buf spelt = {0};
    const cJSON *item = NULL;
    utf8_repair(&spelt, view_of(name));
    cJSON_ArrayForEach(item, json_array(op, "with")) {
        if (cJSON_IsString(item) && path_within(item->valuestring, buf_string(&spelt)))
            return true;
    }
    return false;
}

/* A cache is all that would keep a removed folder from going. */
static bool selection_goes_with_folder(const struct choosing *choosing, const struct draft_path *unit)
{
    const struct draft_path *folder = manifest_find(&choosing->tree->draft->manifest,
                                                    (struct view){unit->name, path_parent_length(view_of(unit->name))});
    return folder && folder->held.kind == HELD_SOURCE && folder->held.now.kind != NODE_FOLDER &&
           survey_is_disposable(unit->name, false) && selection_covers(choosing->op, folder->name);
}

static const char *selection_find_obstacle(struct tree *tree, const struct change *change, bool cache)
{
    if (change->use.written)
        return "another program has a file of it open for writing";
    if (change->clash != CLASH_NONE && !cache)
        return "you have changed it too";
    bool unreadable = change->before.kind != NODE_ABSENT &&
                      !workspace_may_read(tree->workspace, &tree->rules, change->place.name, change->place.folder);
    return unreadable ? "it would replace a file that may not be read" : NULL;
}

static bool selection_has_log(const struct tree *tree, const struct draft_path *unit)
{
    const char *leaf;
    AUTO_FD int folder = beneath_parent(tree->draft->manifest.layer, unit->name, &leaf);
    return folder >= 0 && databases_has_log(folder, leaf);
}

static bool selection_add_unit(const struct choosing *choosing, const struct draft_path *unit, struct error *err)
{
    struct tree *tree = choosing->tree;
    const cJSON *with = json_array(choosing->op, "with");
    bool along = selection_lists_database(tree, with, unit->name);
    bool named = along || selection_names_unit(choosing->op, unit->name);
    bool cache = selection_goes_with_folder(choosing, unit);
    if (!named && !cache && !(choosing->mode == MODE_AUTO && json_true(choosing->op, "offer") && !unit->held.left))
        return true;
    AUTO_CHANGES struct changes files = {0};
    if (!units_expand(&files, tree, unit, err))
        return false;
    workspace_find_use(tree->workspace, &files);
    AUTO_FREE bool *left = memory_new(files.count + 1, sizeof *left);
    for (size_t i = 0; i < files.count; i++) {
        const struct change *change = &files.items[i];
        left[i] = named ? !selection_lists(with, change->place.name) &&
                              !selection_lists_database(tree, with, change->place.name)
                        : path_classify_change(&tree->rules, change, NULL) == PATH_GUARDED;
        const char *obstacle = left[i] ? NULL : selection_find_obstacle(tree, change, cache);
        if (obstacle)
            return selection_hold_up(choosing, unit->name, obstacle, err);
    }
    if (!named)
        omission_add_within_new(left, &files);
    AUTO_BUF struct buf names = {0};
    if (!named && omission_name(&names, &files, left))
        strings_take(choosing->remarks, string_format("Guarded output stays in the draft: %s.", buf_string(&names)));
    changes_drop(&files, left);
    if (named && !files.count && !along && !selection_has_log(tree, unit))
        strings_take(choosing->remarks, string_format("%.200s has nothing that differs from yours.", unit->name));
    for (size_t i = 0; i < files.count; i++) {
        *ARRAY_PUSH(choosing->changes->items, choosing->changes->count) = files.items[i];
        files.items[i] = (struct change){0};
    }
    return true;
}

static bool selection_empties(struct tree *tree, const struct map *chosen, const struct change *change)
{
    AUTO_STRINGS struct strings leaves = {0};
    if (!workspace_entries(tree->workspace, &leaves, &change->place, &(struct error){0}))
        return false;
    for (size_t i = 0; i < leaves.count; i++) {
        AUTO_FREE char *inner = path_join(change->place.name, leaves.items[i]);
        if (!map_get(chosen, view_of(inner)))
            return false;
    }
    return true;
}

/* The draft puts a folder in place of a file above this change, and that does not land. */
static bool selection_is_blocked(const struct manifest *manifest, const struct map *chosen, const char *name)
{
    for (struct view above = view_of(name); (above.len = path_parent_length(above));) {
        const struct draft_path *path = manifest_find(manifest, above);
        if (path && path->held.kind != HELD_NONE && !map_get(chosen, above) &&
            (path->held.base.kind == NODE_FILE || path->held.base.kind == NODE_LINK ||
             (path->held.kind == HELD_SOURCE && path->conflict)))
            return true;
    }
    return false;
}

/* From the inside out, since a folder's fate follows from that of its content. */
static void selection_leave_dependents(bool *left, const struct choosing *choosing)
{
    const struct manifest *manifest = &choosing->tree->draft->manifest;
    const struct changes *changes = choosing->changes;
    struct map chosen = {0};
    struct map occupied = {0};
    for (size_t i = 0; i < changes->count; i++)
        *map_slot(&chosen, view_of(changes->items[i].place.name)) = left[i] ? NULL : &changes->items[i];
    for (size_t i = changes->count; i-- > 0;) {
        const struct change *change = &changes->items[i];
        struct view name = view_of(change->place.name);
        const struct draft_path *path = manifest_find(manifest, name);
        bool implied = path && path->held.kind == HELD_SOURCE && !drafting_shows(path);
        bool goes = change->before.kind == NODE_FOLDER && change->after.kind != NODE_FOLDER;
        if (!left[i] && goes && change->after.kind != NODE_ABSENT &&
            !selection_empties(choosing->tree, &chosen, change))
            strings_take(
                choosing->remarks,
                string_format("%.200s stays in the draft: the folder that it replaces holds files that do not land.",
                              change->place.name));
        left[i] = left[i] || (implied && !map_has(&occupied, name)) ||
                  (goes && !selection_empties(choosing->tree, &chosen, change)) ||
                  (change->after.kind != NODE_ABSENT && selection_is_blocked(manifest, &chosen, change->place.name));
        if (left[i])
            *map_slot(&chosen, name) = NULL;
        while (!left[i] && (name.len = path_parent_length(name)) && !map_has(&occupied, name))
            (void)map_slot(&occupied, name);
    }
    map_free(&chosen, NULL);
    map_free(&occupied, NULL);
}

static bool selection_check_named(const struct manifest *manifest, const cJSON *list, struct error *err)
{
    const cJSON *item = NULL;
    cJSON_ArrayForEach(item, list) {
        const char *name = cJSON_IsString(item) ? item->valuestring : "";
        const struct draft_path *path = manifest_find(manifest, view_of(name));
        bool held = path && (path->held.kind != HELD_NONE || path->sources_below || path->units_below);
        if (*name && !held && !manifest_find_unit(manifest, name) && !strstr(name, "\xef\xbf\xbd"))
            return error_set(err, ERROR_USAGE, "the draft holds nothing at %s", name);
    }
    return true;
}

bool selection_make(struct changes *changes, struct strings *remarks, struct tree *tree, const cJSON *op,
                    enum mode mode, struct error *err)
{
    const struct manifest *manifest = &tree->draft->manifest;
    const struct choosing choosing = {tree, op, mode, changes, remarks};
    AUTO_FREE struct draft_path **paths = manifest_list(manifest);
    if (!selection_check_named(manifest, json_array(op, "only"), err))
        return false;
    for (struct draft_path **each = paths; *each; each++)
        if (!((*each)->held.kind == HELD_SOURCE ? selection_add_source : selection_add_unit)(&choosing, *each, err))
            return false;
    changes_sort(changes);
    workspace_find_use(tree->workspace, changes);
    AUTO_FREE bool *left = memory_new(changes->count + 1, sizeof *left);
    for (size_t i = 0; i < changes->count; i++) {
        const struct change *change = &changes->items[i];
        left[i] = change->use.written || (change->unit < 0 && node_same(&change->before, &change->after));
        if (change->use.written &&
            !selection_hold_up(&choosing, change->place.name, "another program has it open for writing", err))
            return false;
    }
    selection_leave_dependents(left, &choosing);
    changes_drop(changes, left);
    return true;
}

static void selection_settle_change(struct revision *revision, struct tree *tree, const struct change *change)
{
    const struct manifest *manifest = &tree->draft->manifest;
    const struct draft_path *path = manifest_find(manifest, view_of(change->place.name));
    struct held held = *manifest_held(manifest, change->place.name);
    if (held.kind != HELD_SOURCE) {
        /* The real folder has what the draft's had, so that one need hide nothing any more. */
        revision_add(revision, change->place.name, &held,
                     change->after.kind == NODE_FOLDER ? LAYER_FOLDER : LAYER_NOTHING)
            ->mode = change->after.mode;
    } else if (node_same_content(&change->after, &held.now) || !held.now.digest.hex[0]) {
        drafting_release(revision, manifest, path);
    } else {
        /* What has landed is the base now, so that the person can take it out again or reword it. */
        held.base = change->after;
        held.since_ns = 0;
        drafting_keep_base(tree, path->name, &held);
        revision_add(revision, path->name, &held, LAYER_KEEP);
    }
}

static bool selection_is_empty_unit(struct tree *tree, struct draft_path *unit)
{
    json_free_variable(&unit->summary);
    const cJSON *summary = units_summarise(tree, unit);
    return !unit->sources_below && !json_integer(summary, "files", 0) && !json_integer(summary, "removed", 0);
}

/* Once its files have left, a unit that has landed is only folders. */
static bool selection_settle_units(struct tree *tree, const struct map *landed, enum mode mode, struct error *err)
{
    AUTO_REVISION struct revision revision = revision_new("landing");
    AUTO_FREE struct draft_path **paths = manifest_list(&tree->draft->manifest);
    for (struct draft_path **each = paths; *each; each++) {
        struct draft_path *unit = *each;
        if (unit->held.kind != HELD_OUTPUT)
            continue;
        if (map_has(landed, view_of(unit->name)) && (units_is_gone(tree, unit) || selection_is_empty_unit(tree, unit)))
            drafting_release(&revision, &tree->draft->manifest, unit);
        else if (mode == MODE_AUTO && !unit->held.left)
            revision_add(&revision, unit->name, &unit->held, LAYER_KEEP)->held.left = true;
    }
    return !revision.count || drafting_commit(tree, &revision, false, err);
}

/* With all of its source the draft has had its say, and nothing that it let go of comes back later. */
static bool selection_forget_formers(struct tree *tree, struct error *err)
{
    if (!tree->draft->manifest.formers || selection_has_any(tree, MODE_DRAFT))
        return true;
    AUTO_REVISION struct revision revision = revision_new("landing");
    size_t position = 0;
    for (const struct map_entry *entry; (entry = map_next(&tree->draft->manifest.paths, &position));) {
        const struct draft_path *path = entry->value;
        if (path->former && !held_is_pending(&path->held))
            revision_add(&revision, path->name, &path->held, LAYER_KEEP);
    }
    return !revision.count || drafting_commit(tree, &revision, false, err);
}

static bool selection_equals_real(struct tree *tree, const char *name)
{
    const struct place place = drafting_place(name, false);
    struct node own = {0};
    struct node real = {0};
    return workspace_examine(&tree->view, &own, &place, &(struct error){0}) &&
           workspace_examine(tree->workspace, &real, &place, &(struct error){0}) && node_same_content(&own, &real);
}

/* A database that was held only for the sake of its log would cover that once it has landed. */
static void selection_settle_databases(struct revision *revision, struct tree *tree, const struct changes *changes)
{
    const struct manifest *manifest = &tree->draft->manifest;
    for (const struct change *change = changes->items; change != END_OF(changes->items, changes->count); change++) {
        AUTO_FREE char *name =
            change->unit > 0 && change->after.kind == NODE_FILE ? view_copy(databases_stem(change->place.name)) : NULL;
        if (name && databases_look(&(struct stat){0}, manifest->layer, name) &&
            manifest_held(manifest, name)->kind != HELD_SOURCE && !revision_has(revision, name) &&
            selection_equals_real(tree, name))
            revision_add(revision, name, NULL, LAYER_NOTHING);
    }
}

bool selection_settle(struct tree *tree, const struct changes *changes, enum mode mode, struct error *err)
{
    AUTO_REVISION struct revision revision = revision_new("landing");
    struct map units = {0};
    for (const struct change *change = changes->items; change != END_OF(changes->items, changes->count); change++) {
        if (change->place.root != 0)
            continue;
        selection_settle_change(&revision, tree, change);
        if (change->unit > 0)
            (void)map_slot(&units, (struct view){change->place.name, (size_t)change->unit});
    }
    selection_settle_databases(&revision, tree, changes);
    bool settled = (!revision.count || drafting_commit(tree, &revision, false, err)) &&
                   selection_settle_units(tree, &units, mode, err) &&
                   (!changes->count || selection_forget_formers(tree, err));
    map_free(&units, NULL);
    return settled && (drafting_has_layer(tree) || repository_facts_of(tree).any || upkeep_has_steps(tree) ||
                       drafting_remove(tree, err));
}

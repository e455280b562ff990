#include "sandbox/tree/draft/units.h"

#include "core/os/descriptor.h"
#include "core/os/file.h"
#include "sandbox/tree/draft/databases.h"
#include "sandbox/tree/draft/fold.h"
#include "sandbox/tree/draft/output.h"
#include "sandbox/tree/harvest/harvest.h"
#include "sandbox/tree/state.h"
#include "sandbox/tree/workspace/beneath.h"
#include "sandbox/tree/workspace/change.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_NAMED_PROGRAMS = 5 };

struct census {
    const struct manifest *manifest;
    int64_t since_ns;
    struct buf name;
    int64_t files;
    int64_t removed;
    int64_t bytes;
    int64_t programs;
    cJSON *program_names;
    bool clashes;
};

static bool units_is_program(const struct census *census, const struct stat *status)
{
    /* Package managers put links to their programs in a folder of this name. */
    if (S_ISLNK(status->st_mode))
        return view_ends(view_slice(buf_view(&census->name), 0, path_parent_length(buf_view(&census->name))), "bin");
    return status->st_mode & 0111;
}

static void units_count_folder(struct census *census, int layer, int real, bool replaced, int depth);

/* `layer` and `real` are the folders that hold `leaf`, or -1. */
static void units_count(struct census *census, int layer, int real, const char *leaf, bool replaced, int depth)
{
    struct stat own = {0};
    struct stat theirs = {0};
    if (depth > HARVEST_MAX_DEPTH || manifest_held(census->manifest, buf_string(&census->name))->kind == HELD_SOURCE)
        return;
    bool has = layer >= 0 && fstatat(layer, leaf, &own, AT_SYMLINK_NOFOLLOW) == 0 && !stack_is_whiteout(&own);
    bool had = real >= 0 && fstatat(real, leaf, &theirs, AT_SYMLINK_NOFOLLOW) == 0;
    census->clashes |= had && !S_ISDIR(theirs.st_mode) && status_changed_ns(&theirs) >= census->since_ns;
    census->removed += had && !has && !S_ISDIR(theirs.st_mode);
    if (has && !S_ISDIR(own.st_mode)) {
        census->files++;
        census->bytes += own.st_size;
        if (units_is_program(census, &own) && census->programs++ < MAX_NAMED_PROGRAMS)
            json_set_view(census->program_names, NULL, buf_view(&census->name));
    }
    AUTO_FD int own_folder = has && S_ISDIR(own.st_mode) ? beneath_open(layer, leaf, O_DIRECTORY) : -1;
    AUTO_FD int their_folder = had && S_ISDIR(theirs.st_mode) ? beneath_open(real, leaf, O_DIRECTORY) : -1;
    bool opaque = true;
    if (own_folder >= 0)
        (void)!stack_read_opaque(&opaque, own_folder);
    if (own_folder >= 0 || their_folder >= 0)
        units_count_folder(census, own_folder, their_folder, replaced || opaque, depth + 1);
}

static void units_count_folder(struct census *census, int layer, int real, bool replaced, int depth)
{
    AUTO_STRINGS struct strings leaves = {0};
    (void)!(layer >= 0 && fd_list(&leaves, layer, "a folder", NULL));
    (void)!(real >= 0 && replaced && fd_list(&leaves, real, "a folder", NULL));
    for (size_t i = 0, length = census->name.len; i < leaves.count; i++) {
        if (i && string_equal(leaves.items[i], leaves.items[i - 1]))
            continue;
        buf_format(&census->name, "/%s", leaves.items[i]);
        units_count(census, layer, real, leaves.items[i], replaced, depth);
        buf_truncate(&census->name, length);
    }
}

const cJSON *units_summarise(struct tree *tree, struct draft_path *unit)
{
    if (unit->summary)
        return unit->summary;
    const struct manifest *manifest = &tree->draft->manifest;
    const char *leaf;
    AUTO_FD int layer = beneath_parent(manifest->layer, unit->name, &leaf);
    AUTO_FD int real = beneath_parent(manifest->real->fd, unit->name, &leaf);
    cJSON *summary = unit->summary = json_new_object();
    bool folder = (unit->held.now.kind == NODE_ABSENT ? unit->held.base.kind : unit->held.now.kind) == NODE_FOLDER;
    json_set_view(summary, "path", view_of(unit->name));
    json_set_bool(summary, "is_folder", folder);
    struct census census = {.manifest = manifest,
                            .since_ns = unit->held.since_ns,
                            .program_names = json_set(summary, "program_names", json_new_array())};
    buf_append_string(&census.name, unit->name);
    units_count(&census, layer, real, leaf, false, 0);
    buf_free(&census.name);
    json_set_integer(summary, "files", census.files);
    json_set_integer(summary, "removed", census.removed);
    json_set_integer(summary, "bytes", census.bytes);
    json_set_integer(summary, "programs", census.programs);
    struct ruling why;
    if (path_classify(&tree->rules, unit->name, folder, &why) == PATH_GUARDED)
        json_set_view(summary, "guarded", view_of(why.rule));
    if (census.clashes)
        json_set_string(summary, "conflict", "you have changed it too");
    return summary;
}

bool units_is_gone(const struct tree *tree, const struct draft_path *unit)
{
    const struct manifest *manifest = &tree->draft->manifest;
    /* A removal may have no whiteout of its own, if its folder was removed too. */
    int holder = unit->held.now.kind == NODE_ABSENT ? manifest->real->fd : manifest->layer;
    const struct stack stack = {{-1, -1, holder}};
    struct stat status;
    return !stack_look(&stack, unit->name, &status) && (errno == ENOENT || errno == ENOTDIR || errno == ELOOP);
}

/* SQLite would replay the draft's log into the person's newer file. */
static bool units_is_log_of_changed(const struct tree *tree, const struct draft_path *unit, const char *name)
{
    AUTO_FREE char *stem = view_copy(databases_stem(name));
    struct stat status;
    return databases_look(&status, tree->layout->roots[0].fd, stem) &&
           status_changed_ns(&status) >= unit->held.since_ns;
}

bool units_expand(struct changes *changes, struct tree *tree, const struct draft_path *unit, struct error *err)
{
    const struct manifest *manifest = &tree->draft->manifest;
    AUTO_FREE char *layer = manifest_path(manifest, "layer", "");
    struct harvested harvested = {0};
    harvest_layer(&harvested, tree->layout, layer, unit->name, unit->held.since_ns);
    for (struct change *change = harvested.changes.items;
         change != END_OF(harvested.changes.items, harvested.changes.count); change++) {
        if (manifest_held(manifest, change->place.name)->kind == HELD_SOURCE)
            continue;
        change->unit = (int)strlen(unit->name);
        change->source_movable = false;
        if (units_is_log_of_changed(tree, unit, change->place.name))
            change->clash = CLASH_CHANGED;
        *ARRAY_PUSH(changes->items, changes->count) = *change;
        *change = (struct change){0};
    }
    changes_free(&harvested.changes);
    *err = harvested.unlandable;
    return !err->message[0];
}

/* The revision may take it out already, by this name or a shorter one. */
static bool units_is_dropped(const struct revision *revision, const char *name)
{
    for (size_t i = 0; i < revision->count; i++)
        if (revision->items[i].edit == LAYER_NOTHING && path_within(name, revision->items[i].name))
            return true;
    return false;
}

static void units_drop_entry(struct revision *revision, const struct manifest *manifest, const char *name)
{
    const struct draft_path *unit = manifest_find_unit(manifest, name);
    const struct draft_path *path = manifest_find(manifest, view_of(name));
    const char *leaf;
    if (!unit || !revision_is_plain_name(name) || (path && (path->held.kind != HELD_NONE || path->sources_below)) ||
        units_is_dropped(revision, name))
        return;
    AUTO_FD int parent = beneath_parent(manifest->layer, name, &leaf);
    if (parent < 0 || fstatat(parent, leaf, &(struct stat){0}, AT_SYMLINK_NOFOLLOW) != 0)
        return;
    revision_add(revision, name, NULL, LAYER_NOTHING);
    revision_mention(revision, unit->name, &unit->held);
}

bool units_is_of_database(const struct manifest *manifest, const char *name)
{
    AUTO_FREE char *group = view_copy(databases_group(name));
    struct stat status;
    return databases_look(&status, manifest->layer, group) || databases_look(&status, manifest->real->fd, group);
}

void units_drop_within(struct revision *revision, const struct manifest *manifest, const char *name)
{
    if (!units_is_of_database(manifest, name)) {
        units_drop_entry(revision, manifest, name);
        return;
    }
    AUTO_FREE char *group = view_copy(databases_group(name));
    units_drop_entry(revision, manifest, group);
    for (const char *const *ending = databases_endings; *ending; ending++) {
        AUTO_FREE char *companion = string_format("%s%s", group, *ending);
        units_drop_entry(revision, manifest, companion);
    }
}

static int units_unit_of(struct output_rules *rules, const struct draft_path *path)
{
    const struct held *held = &path->held;
    bool folder = (held->now.kind == NODE_ABSENT ? held->base.kind : held->now.kind) == NODE_FOLDER;
    return (held->base.kind == NODE_ABSENT ? output_unit_of_new : output_unit)(rules, path->name, folder);
}

bool units_are_ignored(struct tree *tree, const struct map *paths)
{
    AUTO_OUTPUT_RULES struct output_rules rules = output_rules_of(tree, -1);
    size_t position = 0;
    for (const struct map_entry *entry; (entry = map_next(paths, &position));) {
        const struct draft_path *path = entry->value;
        if (path->held.kind == HELD_OUTPUT && path->held.now.kind == NODE_FOLDER && units_unit_of(&rules, path) < 0)
            return false;
    }
    return true;
}

static bool units_promote(struct folding *folding, struct output_rules *rules, const struct draft_path *unit,
                          struct error *err)
{
    AUTO_CHANGES struct changes changes = {0};
    /* What is too large to be source stays output, since a command must be able to run and remove it. */
    if (!units_expand(&changes, folding->tree, unit, err))
        return err->kind == ERROR_LIMIT;
    folding->since_ns = unit->held.since_ns;
    folding->typed = unit->held.typed;
    for (struct change *change = changes.items; change != END_OF(changes.items, changes.count); change++) {
        change->unit = 0;
        change->unit = output_unit_of_change(rules, change);
        fold_add_in_place(folding, change);
    }
    fold_forget(folding, unit->name);
    return true;
}

bool units_sort(struct tree *tree, struct error *err)
{
    AUTO_OUTPUT_RULES struct output_rules rules = output_rules_of(tree, -1);
    AUTO_FOLDING struct folding folding = fold_new(tree, "catch_up");
    AUTO_FREE struct draft_path **paths = manifest_list(&tree->draft->manifest);
    for (struct draft_path **each = paths; *each; each++) {
        const struct draft_path *path = *each;
        bool source = path->held.kind == HELD_SOURCE;
        if (source && (path->held.authored || !held_is_pending(&path->held)))
            continue;
        int unit = units_unit_of(&rules, path);
        if (unit > 0 && (source || (size_t)unit < strlen(path->name)))
            fold_demote(&folding, path, (size_t)unit);
        else if (unit < 0 && !source && output_rules_are_sure(&rules) && !units_promote(&folding, &rules, path, err))
            return false;
    }
    return !folding.revision.count || drafting_commit(tree, &folding.revision, false, err);
}

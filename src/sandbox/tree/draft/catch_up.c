#include "sandbox/tree/draft/catch_up.h"

#include "core/os/clock.h"
#include "core/os/descriptor.h"
#include "sandbox/tree/draft/build_times.h"
#include "sandbox/tree/draft/databases.h"
#include "sandbox/tree/draft/pausing.h"
#include "sandbox/tree/draft/selection.h"
#include "sandbox/tree/draft/shadowing.h"
#include "sandbox/tree/draft/units.h"
#include "sandbox/tree/repository/repository.h"
#include "sandbox/tree/state.h"
#include "sandbox/tree/workspace/beneath.h"
#include "sandbox/tree/workspace/node.h"
#include "sandbox/tree/workspace/stack.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>

/* What has to be looked at. */
struct suspects {
    struct map paths; /* those of the draft, by name */
    bool rules;       /* what is ignored may have changed */
    bool thorough;    /* a file's times prove nothing */
};

static void suspects_free(struct suspects *suspects)
{
    map_free(&suspects->paths, NULL);
}

static void catch_up_suspect(struct suspects *suspects, struct draft_path *path)
{
    if (!path)
        return;
    suspects->rules |= view_ends(view_of(path->name), ".gitignore");
    if (path->held.kind != HELD_NONE || path->former)
        *map_slot(&suspects->paths, view_of(path->name)) = path;
}

/* A database and its companions are looked at together. */
static void catch_up_suspect_database(struct suspects *suspects, const struct manifest *manifest, const char *name)
{
    AUTO_FREE char *stem = view_copy(databases_group(name));
    if (databases_stem(name).len)
        catch_up_suspect(suspects, manifest_find_unit(manifest, stem));
    for (const char *const *ending = databases_endings; manifest->units && *ending; ending++) {
        AUTO_FREE char *companion = string_format("%s%s", stem, *ending);
        catch_up_suspect(suspects, manifest_find(manifest, view_of(companion)));
    }
}

static void catch_up_suspect_name(struct suspects *suspects, struct manifest *manifest, const char *name)
{
    struct draft_path *path = manifest_find(manifest, view_of(name));
    struct draft_path *unit = manifest_find_unit(manifest, name);
    suspects->rules |= view_ends(view_of(name), ".gitignore");
    if (path)
        path->seen = 0;
    if (unit && unit->summary)
        manifest_note(manifest, unit);
    if (unit && fstatat(manifest->layer, name, &(struct stat){0}, AT_SYMLINK_NOFOLLOW) == 0)
        catch_up_suspect(suspects, unit);
    catch_up_suspect(suspects, path);
    catch_up_suspect_database(suspects, manifest, name);
    catch_up_suspect(suspects, manifest_find(manifest, (struct view){name, path_parent_length(view_of(name))}));
}

static void catch_up_gather(struct suspects *suspects, struct draft *draft, bool all)
{
    struct manifest *manifest = &draft->manifest;
    size_t position = 0;
    for (const struct map_entry *entry; (entry = map_next(&draft->outside.names, &position));) {
        const struct draft_path *path = manifest_find(manifest, view_of(entry->key));
        /* A file may have taken the place of a folder that only leads to the draft's. */
        all |= path && path->held.kind == HELD_NONE && path->sources_below;
        catch_up_suspect_name(suspects, manifest, entry->key);
    }
    all |= manifest_restarts(manifest, &draft->checked) || draft->outside.everything || draft->outside.head_moved ||
           draft->paused;
    for (struct draft_path *path; (path = manifest_next(manifest, &draft->checked));) {
        catch_up_suspect(suspects, path);
        catch_up_suspect_database(suspects, manifest, path->name);
    }
    position = 0;
    for (const struct map_entry *entry; all && (entry = map_next(&manifest->paths, &position));)
        catch_up_suspect(suspects, entry->value);
    uint64_t git = repository_identity(draft->tree);
    suspects->rules |= all || git != draft->git_checked;
    draft->git_checked = git;
}

/* A file or a link stands in place of a real folder above `name`, and the draft does not replace it. */
static bool catch_up_is_blocked(const struct tree *tree, const char *name)
{
    const struct stack real = stack_of_real(&tree->layout->roots[0]);
    for (struct view above = view_of(name); (above.len = path_parent_length(above));) {
        AUTO_FREE char *folder = view_copy(above);
        struct stat status;
        if (stack_look(&real, folder, &status))
            return !S_ISDIR(status.st_mode) && manifest_held(&tree->draft->manifest, folder)->kind != HELD_SOURCE;
    }
    return false;
}

static bool catch_up_looks_unchanged(const struct held *held, const struct stat *status)
{
    return !held->unbased && held->base.kind == NODE_FILE && S_ISREG(status->st_mode) &&
           status_changed_ns(status) < held->since_ns && status_modified_ns(status) == held->base.modified_ns &&
           (uint64_t)status->st_size == held->base.size && (status->st_mode & 0777) == held->base.mode;
}

/* Returns NULL, or the words for a conflict. */
static const char *catch_up_check(struct merging *merging, struct draft_path *path, bool thorough, bool forcing)
{
    const char *leaf;
    struct stat status = {0};
    struct node real = {0};
    AUTO_FD int parent = beneath_parent(merging->tree->layout->roots[0].fd, path->name, &leaf);
    if (parent < 0 && errno != ENOENT && errno != ENOTDIR && errno != ELOOP)
        return "its folder cannot be read";
    if (parent < 0 && errno != ENOENT && (path->held.now.kind != NODE_ABSENT || path->held.kind == HELD_NONE) &&
        catch_up_is_blocked(merging->tree, path->name))
        return "you put a file in place of its folder";
    if (parent >= 0 && fstatat(parent, leaf, &status, AT_SYMLINK_NOFOLLOW) == 0 && !thorough) {
        if (catch_up_looks_unchanged(&path->held, &status))
            return NULL;
        if (path->seen == (uint64_t)status_changed_ns(&status))
            return path->conflict;
    }
    if (status.st_mode && !node_examine(&real, &status, parent, leaf, -1, path->name, NULL))
        return "yours cannot be read as a file";
    size_t count = merging->revision.count;
    const char *conflict = merging_follow(merging, path, &real, forcing);
    path->seen = merging->revision.count == count ? (uint64_t)status_changed_ns(&status) : 0;
    return conflict;
}

static void catch_up_note_contest(struct draft *draft, struct draft_path *path, bool contested)
{
    path->contested = contested;
    path->warned &= contested;
    draft->untold |= contested && !path->warned;
}

/* Returns whether any source is in conflict. */
static bool catch_up_check_all(struct merging *merging, const struct suspects *suspects)
{
    struct manifest *manifest = &merging->tree->draft->manifest;
    bool any = false;
    size_t position = 0;
    for (const struct map_entry *entry; (entry = map_next(&suspects->paths, &position));) {
        struct draft_path *path = entry->value;
        if (path->held.kind == HELD_OUTPUT)
            continue;
        const char *obstacle = catch_up_check(merging, path, suspects->thorough, false);
        const char *conflict = path->held.kind == HELD_SOURCE ? obstacle : NULL;
        catch_up_note_contest(merging->tree->draft, path, conflict != NULL);
        if (conflict != path->conflict)
            manifest_note(manifest, path);
        path->conflict = conflict;
        any |= conflict != NULL;
    }
    return any;
}

/* A unit may be gone once the draft has let go of the copies in it. */
static bool catch_up_follow_output(struct tree *tree, const struct suspects *suspects, struct error *err)
{
    const struct manifest *manifest = &tree->draft->manifest;
    AUTO_REVISION struct revision copies = revision_new("catch_up");
    AUTO_REVISION struct revision units = revision_new("catch_up");
    size_t position = 0;
    for (const struct map_entry *entry; (entry = map_next(&suspects->paths, &position));) {
        struct draft_path *path = entry->value;
        if (path->held.kind == HELD_OUTPUT)
            catch_up_note_contest(tree->draft, path, shadowing_follow(&copies, manifest, path));
    }
    if (copies.count && !drafting_commit(tree, &copies, false, err))
        return false;
    position = 0;
    for (const struct map_entry *entry; (entry = map_next(&suspects->paths, &position));) {
        const struct draft_path *path = entry->value;
        if (path->held.kind == HELD_OUTPUT && units_is_gone(tree, path))
            drafting_release(&units, manifest, path);
    }
    return !units.count || drafting_commit(tree, &units, false, err);
}

static bool catch_up_merge(struct tree *tree, const struct suspects *suspects, bool follows, struct error *err)
{
    AUTO_MERGING struct merging merging = merging_new(tree, "catch_up");
    if (!pausing_decide(&merging, catch_up_check_all(&merging, suspects), follows, err))
        return false;
    if (tree->draft->paused)
        return true;
    return catch_up_follow_output(tree, suspects, err) &&
           ((!suspects->rules && units_are_ignored(tree, &suspects->paths)) || units_sort(tree, err));
}

static void catch_up_on_stirred(void *tree)
{
    drafting_stir(tree);
}

static bool catch_up_locked(struct tree *tree, enum catch_up_reason reason, struct error *err)
{
    struct draft *draft = tree->draft;
    CLEANUP(suspects_free)
    struct suspects suspects = {.thorough = reason == CATCH_UP_TO_LAND || reason == CATCH_UP_TO_OFFER};
    bool follows = reason == CATCH_UP_TO_FOLLOW || reason == CATCH_UP_TO_LAND;
    catch_up_gather(&suspects, draft, follows || suspects.thorough);
    build_times_note(tree, &draft->outside);
    outside_clear(&draft->outside);
    bool merged = (!suspects.paths.count && !suspects.rules) || catch_up_merge(tree, &suspects, follows, err);
    draft->outside.everything = !merged;
    if (merged && reason != CATCH_UP_TO_READ && !suspects.thorough)
        build_times_renew(tree);
    return merged;
}

static bool catch_up_is_needed(const struct tree *tree)
{
    return drafting_has_layer(tree) || (tree->draft && tree->draft->manifest.formers);
}

bool catch_up(struct tree *tree, enum catch_up_reason reason, struct error *err)
{
    struct draft *draft = tree->draft;
    if (!drafting_refresh(tree, err))
        return false;
    if (!catch_up_is_needed(tree)) {
        if (draft)
            string_replace(&draft->paused, NULL);
        return true;
    }
    if (!draft->listening) {
        draft->outside = (struct outside_listener){.stirred = catch_up_on_stirred, .context = tree};
        outside_listen(tree, &draft->outside);
        draft->listening = true;
    }
    outside_collect(tree);
    if (!drafting_is_mounted(tree)) {
        if (!drafting_lock(tree, false, err))
            return false;
        bool done = !catch_up_is_needed(tree) || catch_up_locked(tree, reason, err);
        drafting_unlock(tree);
        if (!done)
            return false;
    }
    return !draft->paused || reason == CATCH_UP_TO_READ ||
           error_set(err, ERROR_STALE, "nothing was done; tell the person that %s", draft->paused);
}

bool catch_up_resolve(struct strings *names, struct tree *tree, const cJSON *op, struct error *err)
{
    AUTO_MERGING struct merging merging = merging_new(tree, "catch_up");
    AUTO_FREE struct draft_path **paths = manifest_list(&tree->draft->manifest);
    for (struct draft_path **each = paths; *each; each++) {
        struct draft_path *path = *each;
        if (!selection_covers(op, path->name))
            continue;
        if (path->held.kind == HELD_SOURCE && path->conflict && !catch_up_check(&merging, path, true, true))
            strings_add(names, path->name);
        /* Output is only ever taken over by name. */
        if (path->held.kind == HELD_OUTPUT && json_array(op, "only") &&
            json_get(units_summarise(tree, path), "conflict")) {
            revision_add(&merging.revision, path->name, &path->held, LAYER_KEEP)->held.since_ns =
                drafting_now_ns(tree) + 1;
            strings_add(names, path->name);
        }
    }
    return !merging.revision.count || drafting_commit(tree, &merging.revision, true, err);
}

#include "sandbox/tree/changes/division.h"

#include "core/os/clock.h"
#include "sandbox/tree/changes/clashes.h"
#include "sandbox/tree/changes/omission.h"
#include "sandbox/tree/changes/report.h"
#include "sandbox/tree/draft/fold.h"
#include "sandbox/tree/draft/selection.h"
#include "sandbox/tree/mirror/mirror.h"
#include "sandbox/tree/repository/repository.h"
#include "sandbox/tree/workspace/change.h"
#include "sandbox/tree/workspace/node.h"
#include "sandbox/tree/workspace/stack.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_LISTED_UNITS = 20, MAX_NAMED_UNITS = 5 };

/* A job that ends with the run can ask nobody, so what would ask waits in the draft. So does all of it after a failure.
 */
static bool division_is_too_late(const struct proposal *proposal)
{
    if (!json_true(proposal->order, "closing"))
        return false;
    bool asks = proposal->mode != MODE_AUTO || json_true(proposal->order, "failed");
    for (size_t i = 0; !asks && i < proposal->changes.count; i++)
        asks = proposal->changes.items[i].unit <= 0 &&
               path_classify_change(&proposal->tree->rules, &proposal->changes.items[i], NULL) == PATH_GUARDED;
    return asks;
}

static void division_note_units(struct map *units, const struct changes *changes)
{
    for (size_t i = 0; i < changes->count; i++)
        if (changes->items[i].unit > 0)
            (void)map_slot(units, (struct view){changes->items[i].place.name, (size_t)changes->items[i].unit});
}

/* What a step adds to git by force was taken for output. The draft makes source of it, which lands with the commit. */
static bool division_tracks_output(const struct proposal *proposal)
{
    AUTO_STRINGS struct strings added = {0};
    struct map units = {0};
    bool tracks = false;
    repository_list_added_by(&added, proposal->git);
    if (!added.count)
        return false;
    division_note_units(&units, &proposal->changes);
    division_note_units(&units, &proposal->drafted);
    for (size_t i = 0; !tracks && i < added.count; i++) {
        tracks = manifest_find_unit(&proposal->tree->draft->manifest, added.items[i]) != NULL;
        for (struct view name = view_of(added.items[i]); !tracks && name.len; name.len = path_parent_length(name))
            tracks = map_has(&units, name);
    }
    map_free(&units, NULL);
    return tracks;
}

/* A step builds on what the draft holds, so it cannot land ahead of that. */
static bool division_drafts_all(const struct proposal *proposal)
{
    return proposal->mode == MODE_DRAFT || proposal->mode == MODE_PLAN || division_is_too_late(proposal) ||
           selection_has_any(proposal->tree, proposal->mode) ||
           repository_must_wait(proposal->git, proposal->mode == MODE_AUTO) || division_tracks_output(proposal);
}

bool division_keeps_output(struct proposal *proposal)
{
    return proposal->tree->draft && (proposal->mode != MODE_AUTO || division_drafts_all(proposal));
}

/* Whether what the change replaces, or the folder that it goes in, is the draft's and not the real tree's. */
static bool division_is_shadowed(const struct tree *tree, const char *name)
{
    const struct manifest *manifest = &tree->draft->manifest;
    for (struct view start = view_of(name); drafting_has_layer(tree) && start.len;
         start.len = path_parent_length(start)) {
        const struct draft_path *path = manifest_find(manifest, start);
        if (path &&
            (held_is_pending(&path->held) || (path->held.kind == HELD_OUTPUT && path->held.now.kind != NODE_FOLDER)))
            return true;
    }
    if (!manifest_find_unit(manifest, name))
        return false;
    const struct stack view = stack_of(&tree->view.layout.roots[0]);
    AUTO_STACK struct stack parent = STACK_EMPTY;
    AUTO_STACK struct stack folder = STACK_EMPTY;
    const char *leaf;
    struct stat status;
    if (!stack_open_parent(&parent, &view, name, &leaf))
        return false;
    if (parent.folders[STACK_REAL] < 0)
        return true;
    bool layered = parent.folders[STACK_LAYER] >= 0 &&
                   fstatat(parent.folders[STACK_LAYER], leaf, &status, AT_SYMLINK_NOFOLLOW) == 0;
    return layered && !(stack_open(&folder, &parent, leaf) && folder.folders[STACK_REAL] >= 0);
}

static bool division_stays(const struct proposal *proposal, const struct change *change)
{
    struct tree *tree = proposal->tree;
    if (division_is_shadowed(tree, change->place.name))
        return true;
    if (proposal->kind == PROPOSAL_EDIT || change->unit <= 0)
        return false;
    if (proposal->mode == MODE_AUTO)
        return path_classify_change(&tree->rules, change, NULL) == PATH_GUARDED;
    return change->after.kind != NODE_ABSENT || !survey_is_disposable(change->place.name, false);
}

static void division_note_parents(struct map *occupied, const struct change *change)
{
    for (struct view above = view_of(change->place.name);
         change->before.kind != NODE_ABSENT && (above.len = path_parent_length(above));)
        (void)map_slot(occupied, above);
}

/* A real folder cannot go while something in it stays. */
static void division_add_parents(bool *stays, const struct proposal *proposal)
{
    const struct changes *changes = &proposal->changes;
    const struct stack real = stack_of_real(&proposal->tree->layout->roots[0]);
    struct map occupied = {0};
    struct stat status;
    for (size_t i = 0; i < changes->count + proposal->drafted.count; i++) {
        const struct change *change =
            i < changes->count ? &changes->items[i] : &proposal->drafted.items[i - changes->count];
        if ((i >= changes->count || stays[i]) && change->before.kind != NODE_ABSENT &&
            stack_look(&real, change->place.name, &status))
            division_note_parents(&occupied, change);
    }
    for (size_t i = 0; i < changes->count; i++)
        stays[i] |=
            changes->items[i].after.kind != NODE_FOLDER && map_has(&occupied, view_of(changes->items[i].place.name));
    map_free(&occupied, NULL);
}

static void division_tell_of_guarded(const struct proposal *proposal, const bool *stays)
{
    const struct changes *changes = &proposal->changes;
    AUTO_FREE bool *guarded = memory_new(changes->count + 1, sizeof *guarded);
    AUTO_BUF struct buf names = {0};
    for (size_t i = 0; i < changes->count; i++)
        guarded[i] = stays[i] && changes->items[i].unit > 0 && !changes->items[i].place.folder;
    if (omission_name(&names, changes, guarded))
        report_notice(
            proposal->task, "warning",
            "Guarded output stays in the draft, and does not land: %s. `holdfast drafts land --with PATH` lands it.",
            buf_string(&names));
}

static void division_move(struct proposal *proposal, bool all)
{
    struct changes *changes = &proposal->changes;
    struct changes *drafted = &proposal->drafted;
    AUTO_FREE bool *stays = memory_new(changes->count + 1, sizeof *stays);
    for (size_t i = 0; i < changes->count; i++)
        stays[i] = changes->items[i].place.root == 0 && (all || division_stays(proposal, &changes->items[i]));
    if (!all) {
        omission_add_within_new(stays, changes);
        division_add_parents(stays, proposal);
    }
    proposal->passes_over = !all && proposal->mode == MODE_AUTO;
    if (proposal->passes_over)
        division_tell_of_guarded(proposal, stays);
    for (size_t i = 0; i < changes->count; i++) {
        if (!stays[i])
            continue;
        *ARRAY_PUSH(drafted->items, drafted->count) = changes->items[i];
        changes->items[i] = (struct change){0};
    }
    changes_drop(changes, stays);
    for (size_t i = 0; i < drafted->count; i++)
        drafted->items[i].drafted = true;
    changes_sort(drafted);
}

/* A landing makes a file's missing folders by itself, and gives it the umask. A fold needs both as changes. */
static bool division_complete_edit(struct proposal *proposal, struct changes *parents, struct change *change,
                                   struct error *err)
{
    struct tree *tree = proposal->tree;
    if (change->before.kind != NODE_FILE && !change->exact_mode)
        change->after.mode &= ~tree->workspace->umask;
    change->after.modified_ns = proposal->since_ns;
    for (struct view above = view_of(change->place.name);
         change->after.kind != NODE_ABSENT && (above.len = path_parent_length(above));) {
        struct change folder = {.place = {0, view_copy(above), view_copy(above), true},
                                .after = {.kind = NODE_FOLDER, .mode = (0777 & ~tree->workspace->umask) | S_IRWXU}};
        bool known = false;
        for (size_t i = 0; i < parents->count; i++)
            known |= view_is(above, parents->items[i].place.name);
        bool examined = known || workspace_examine(&tree->view, &folder.before, &folder.place, err);
        if (examined && !known && folder.before.kind == NODE_ABSENT) {
            *ARRAY_PUSH(parents->items, parents->count) = folder;
            continue;
        }
        bool is_folder = folder.before.kind == NODE_FOLDER;
        change_free(&folder);
        if (!examined)
            return false;
        return known || is_folder ||
               error_set(err, ERROR_INVALID, "cannot create %s: %.*s is not a folder", change->place.name,
                         VIEW_ARGS(above));
    }
    return true;
}

static bool division_complete_edits(struct proposal *proposal, struct error *err)
{

    for (size_t i = 0; i < proposal->drafted.count; i++) {
        proposal->drafted.items[i].unit = -1;
        if (!division_complete_edit(proposal, &proposal->parents, &proposal->drafted.items[i], err))
            return false;
    }
    for (struct change *folder = proposal->parents.items;
         folder != END_OF(proposal->parents.items, proposal->parents.count); folder++) {
        const struct draft_path *unit = manifest_find_unit(&proposal->tree->draft->manifest, folder->place.name);
        folder->unit = unit ? (int)strlen(unit->name) : -1;
        for (size_t i = 0; i < proposal->drafted.count; i++)
            if (string_equal(folder->place.name, proposal->drafted.items[i].place.name))
                return error_set(err, ERROR_INVALID, "%s is named as a file and as a folder", folder->place.name);
    }
    changes_sort(&proposal->parents);
    return true;
}

bool division_make(struct proposal *proposal, struct error *err)
{
    struct tree *tree = proposal->tree;
    bool all = tree->draft && division_drafts_all(proposal);
    if (tree->draft)
        division_move(proposal, all);
    if (proposal->kind == PROPOSAL_COMMAND)
        return division_check(proposal, err) && clashes_resolve(tree, proposal->task, &proposal->changes, err) &&
               repository_propose(proposal->git, all ? NULL : &proposal->changes, err);
    /* The landing would refuse a file that is being written too, but only after the person had been asked. */
    for (size_t i = 0; i < proposal->changes.count; i++)
        if (proposal->changes.items[i].use.written)
            return change_refuse_written(proposal->changes.items[i].place.name, err);
    return !proposal->drafted.count || json_true(proposal->order, "plan") || division_complete_edits(proposal, err);
}

static bool division_is_forbidden(const struct tree *tree, const struct change *change)
{
    enum path_class class = path_classify(&tree->rules, change->place.name, change->place.folder, NULL);
    const struct stack real = stack_of_real(&tree->layout->roots[0]);
    if (class != PATH_HIDDEN || change->before.kind == NODE_ABSENT)
        return class == PATH_DENIED || class == PATH_SEALED;
    /* What a build has made within its output, the next may make again. The harvest refuses whatever had a mask. */
    return change->unit <= 0 || !change->place.name[change->unit] ||
           stack_look(&real, change->place.name, &(struct stat){0});
}

bool division_has_forbidden(const struct proposal *proposal)
{
    for (size_t i = 0; i < proposal->drafted.count; i++)
        if (division_is_forbidden(proposal->tree, &proposal->drafted.items[i]))
            return true;
    return false;
}

/* The gate hears of output as its units, and of any file in one that it would refuse. */
static void division_list_for_gate(struct changes *listed, struct strings *units, const struct proposal *proposal)
{
    const struct manifest *manifest = &proposal->tree->draft->manifest;
    struct map known = {0};
    for (const struct change *change = proposal->drafted.items;
         change != END_OF(proposal->drafted.items, proposal->drafted.count); change++) {
        struct view unit = {change->place.name, change->unit > 0 ? (size_t)change->unit : 0};
        bool source = !unit.len || manifest_held(manifest, change->place.name)->authored;
        struct change *entry = NULL;
        if (source || (!change->place.name[unit.len] && !map_has(&known, unit)) ||
            division_is_forbidden(proposal->tree, change)) {
            entry = ARRAY_PUSH(listed->items, listed->count);
            *entry = *change;
            entry->unit = source ? -1 : change->unit;
        }
        if (source || map_has(&known, unit))
            continue;
        (void)map_slot(&known, unit);
        strings_take(units, view_copy(unit));
        if (!entry)
            *ARRAY_PUSH(listed->items, listed->count) =
                (struct change){.place = drafting_place(units->items[units->count - 1], true),
                                .before.kind = NODE_FOLDER,
                                .after.kind = NODE_FOLDER,
                                .drafted = true,
                                .unit = change->unit};
    }
    map_free(&known, NULL);
}

static void division_phrase(struct buf *out, const struct survey *survey, const struct strings *units)
{
    survey_phrase(out, survey);
    for (size_t i = 0; i < size_min(units->count, MAX_NAMED_UNITS); i++)
        buf_format(out, "%s%.200s",
                   i          ? ", "
                   : out->len ? "; ignored output in "
                              : "ignored output in ",
                   units->items[i]);
    if (units->count > MAX_NAMED_UNITS)
        buf_format(out, " and %zu more", units->count - MAX_NAMED_UNITS);
}

size_t division_report(struct proposal *proposal)
{
    if (!proposal->drafted.count)
        return 0;
    AUTO_STRINGS struct strings units = {0};
    struct changes listed = {0};
    struct survey survey;
    division_list_for_gate(&listed, &units, proposal);
    survey_take(&survey, proposal->tree, &listed, proposal->kind != PROPOSAL_EDIT);
    for (size_t i = 0; i < listed.count; i++)
        if (listed.items[i].unit > 0)
            survey.remarks[i].showing = SHOWN_IMPLIED;
    report_diffs(proposal->tree, proposal->task, &survey);
    proposal->drafted_summary = survey_summarise(&survey);
    division_phrase(&proposal->drafted_words, &survey, &units);
    /* Beside changes that ask, a unit would look as if it were to land too. */
    for (size_t i = 0; !proposal->changes.count && units.count <= MAX_LISTED_UNITS && i < listed.count; i++)
        if (listed.items[i].unit > 0)
            survey.remarks[i].showing = SHOWN_LISTED;
    report_changes(proposal->task, &listed, &survey);
    survey_free(&survey);
    free(listed.items);
    return listed.count;
}

bool division_check(const struct proposal *proposal, struct error *err)
{
    bool of_job = mirrors_find(proposal->tree, json_integer(proposal->order, "permit", 0)) != NULL;
    for (size_t i = 0; i < proposal->drafted.count; i++) {
        const struct change *change = &proposal->drafted.items[i];
        for (struct view name = view_of(change->place.name); name.len; name.len = path_parent_length(name)) {
            const struct draft_path *path = manifest_find(&proposal->tree->draft->manifest, name);
            if (!path || path->serial <= proposal->serial)
                continue;
            bool own = !change->place.name[name.len];
            bool folder = path->held.kind == HELD_NONE || path->held.now.kind == NODE_FOLDER;
            /* Of two builds the later wins. A job's output can wait to be sorted file by file. */
            if (path->held.kind == HELD_OUTPUT ? of_job || (!own && !folder) : own || !folder)
                return error_set(
                    err, ERROR_STALE,
                    "conflict: %s was changed in the draft meanwhile, by another step; look at it, then try again",
                    path->name);
        }
    }
    return true;
}

static bool division_fold_locked(struct proposal *proposal, struct error *err)
{
    const struct undo_step *step = &proposal->step;
    AUTO_FOLDING struct folding folding = fold_new(proposal->tree, "step");
    folding.since_ns = proposal->since_ns;
    folding.authored = proposal->kind == PROPOSAL_EDIT;
    folding.left = proposal->passes_over;
    folding.salvaged = proposal->salvaged;
    folding.typed = json_true(proposal->order, "typed") && !string_equal(proposal->tree->draft->id, DRAFT_OF_EXEC);
    folding.revision.borrows = proposal->recoverable;
    bool has_source = false;
    for (size_t i = 0; i < proposal->parents.count; i++)
        if (!fold_add(&folding, &proposal->parents.items[i], err))
            return false;
    for (size_t i = 0; i < proposal->drafted.count; i++) {
        has_source |= proposal->drafted.items[i].unit <= 0;
        if (!fold_add(&folding, &proposal->drafted.items[i], err))
            return false;
    }
    cJSON *facts = folding.revision.facts;
    json_set_string(facts, "run", step->run);
    json_set_integer(facts, "step", step->number);
    json_set_integer(facts, "began_ms", step->began_ms);
    json_set_string(facts, "label", step->label);
    json_set_bool(facts, "tool", folding.authored);
    if (!repository_fold(proposal->git, &folding.revision, err) ||
        !drafting_commit(proposal->tree, &folding.revision, has_source || proposal->git, err))
        return false;
    repository_folded(proposal->git);
    return true;
}

bool division_fold(struct proposal *proposal, struct error *err)
{
    if (!proposal->drafted.count && !repository_needs_fold(proposal->git))
        return true;
    if (!drafting_lock(proposal->tree, true, err))
        return false;
    bool folded = division_fold_locked(proposal, err);
    drafting_unlock(proposal->tree);
    return folded;
}

bool division_keep_back(struct proposal *proposal, struct error *err)
{
    AUTO_BUF struct buf words = {0};
    survey_phrase(&words, &proposal->survey);
    if (words.len)
        buf_format(&proposal->drafted_words, "%s%s", proposal->drafted_words.len ? "; " : "", buf_string(&words));
    survey_free(&proposal->survey);
    division_move(proposal, true);
    survey_take(&proposal->survey, proposal->tree, &proposal->changes, false);
    proposal->kept_back = true;
    return division_check(proposal, err);
}

#include "sandbox/tree/changes/survey.h"

#include "sandbox/tree/changes/git_changes.h"
#include "sandbox/tree/changes/made.h"
#include "sandbox/tree/draft/output.h"
#include "sandbox/tree/state.h"
#include "sandbox/tree/workspace/change.h"

#include <stdlib.h>
#include <string.h>

/* Ignored files are listed while they are few: the person's own, and new ones outside any ignored folder. */
enum { MAX_LISTED_OWN = 200, MAX_LISTED_LOOSE = 20 };

/* Tools rebuild these at will, whoever made them. */
static const char *const cache_folders[] = {"__pycache__", ".pytest_cache", ".mypy_cache",   ".ruff_cache",
                                            ".hypothesis", ".ccache",       ".parcel-cache", ".sass-cache",
                                            ".nyc_output", ".turbo",        ".eslintcache",  ".coverage"};

static const char *const dependency_folders[] = {"node_modules", "site-packages"};

static bool survey_is_among(struct view part, const char *const *names, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (view_is(part, names[i]))
            return true;
    return false;
}

bool survey_is_disposable(const char *name, bool dependencies)
{
    struct view rest = view_of(name);
    for (struct view part; view_split(&rest, '/', &part);)
        if (survey_is_among(part, cache_folders, COUNT_OF(cache_folders)) ||
            (dependencies && survey_is_among(part, dependency_folders, COUNT_OF(dependency_folders))))
            return true;
    return view_find(view_of(name), VIEW("node_modules/.cache/")) != NOT_FOUND;
}

/* Fills `survey->folders`, and `parents` with their names. */
static void survey_gather_folders(struct survey *survey, struct map *parents)
{
    for (size_t i = 0; i < survey->changes->count; i++) {
        const struct place *place = &survey->changes->items[i].place;
        for (const char *slash = place->name; (slash = strchr(slash, '/')); slash++) {
            struct view name = {place->name, (size_t)(slash - place->name)};
            if (map_has(parents, name))
                continue;
            (void)map_slot(parents, name);
            if (place->root == 0)
                *ARRAY_PUSH(survey->folders.items, survey->folders.count) = (struct change){
                    .place = {0, view_copy(name), view_copy(name), true},
                    .before.kind = NODE_FOLDER,
                    .after.kind = NODE_FOLDER,
                };
        }
    }
}

static void survey_mark_ignored(struct survey *survey, struct tree *tree, struct map *parents)
{
    AUTO_OUTPUT_RULES struct output_rules rules = output_rules_of(tree, -1);
    for (size_t i = 0; i < survey->folders.count; i++)
        *map_slot(parents, view_of(survey->folders.items[i].place.name)) = survey->folders.items[i].place.name;
    for (size_t i = 0; i < survey->changes->count; i++) {
        const struct change *change = &survey->changes->items[i];
        struct remark *remark = &survey->remarks[i];
        int unit = remark->guard ? -1 : output_unit_of_change(&rules, change);
        if (unit < 0)
            continue;
        remark->ignored = true;
        if (change->place.name[unit])
            remark->folder = map_get(parents, (struct view){change->place.name, (size_t)unit});
        else if (change->place.folder)
            remark->folder = change->place.name;
        remark->output = change->before.kind == NODE_ABSENT || survey_is_disposable(change->place.name, false) ||
                         made_holds(tree, change);
    }
}

static bool survey_is_implied(const struct change *change, const struct map *parents)
{
    bool comes = change->before.kind == NODE_ABSENT && change->after.kind == NODE_FOLDER;
    bool goes = change->before.kind == NODE_FOLDER && change->after.kind == NODE_ABSENT;
    return (comes || goes) && map_has(parents, view_of(change->place.name));
}

static void survey_choose_showing(struct survey *survey, const struct map *parents, bool git_is_told)
{
    size_t own = 0;
    size_t loose = 0;
    for (size_t i = 0; i < survey->changes->count; i++) {
        own += survey->remarks[i].ignored && !survey->remarks[i].output;
        loose += survey->remarks[i].output && !survey->remarks[i].folder;
    }
    for (size_t i = 0; i < survey->changes->count; i++) {
        const struct change *change = &survey->changes->items[i];
        struct remark *remark = &survey->remarks[i];
        bool few = remark->output ? !remark->folder && loose <= MAX_LISTED_LOOSE : own <= MAX_LISTED_OWN;
        if (remark->guard)
            remark->showing = SHOWN_LISTED;
        else if (remark->touch || survey_is_implied(change, parents))
            remark->showing = SHOWN_IMPLIED;
        else if (git_is_told && git_owns(change))
            remark->showing = SHOWN_GIT;
        else if (remark->ignored && !few)
            remark->showing = SHOWN_IGNORED;
    }
}

/* A rename shows no content, so a guarded path is never part of one. */
static void survey_pair_renames(struct survey *survey)
{
    struct map removed = {0};
    for (int adding = 0; adding < 2; adding++)
        for (size_t i = 0; i < survey->changes->count; i++) {
            const struct change *change = &survey->changes->items[i];
            struct remark *remark = &survey->remarks[i];
            const struct node *present = adding ? &change->after : &change->before;
            const struct node *absent = adding ? &change->before : &change->after;
            if (remark->showing != SHOWN_LISTED || remark->guard || absent->kind != NODE_ABSENT ||
                present->kind != NODE_FILE || !present->size || !present->digest.hex[0])
                continue;
            AUTO_FREE char *key = string_format("%s %o", present->digest.hex, present->mode);
            void **slot = map_slot(&removed, view_of(key));
            struct remark *twin = *slot;
            *slot = adding ? NULL : remark;
            if (adding && twin) {
                twin->twin = change->place.name;
                remark->twin = survey->changes->items[twin - survey->remarks].place.name;
            }
        }
    map_free(&removed, NULL);
}

void survey_take(struct survey *survey, struct tree *tree, const struct changes *changes, bool thorough)
{
    *survey = (struct survey){.changes = changes, .remarks = memory_new(changes->count, sizeof *survey->remarks)};
    bool in_git = false;
    for (size_t i = 0; i < changes->count; i++) {
        struct ruling why;
        (void)workspace_learn_tracked(tree->workspace, changes->items[i].place.name);
        if (changes->items[i].place.root < WORKSPACE_MAX_ROOTS &&
            path_classify_change(&tree->rules, &changes->items[i], &why) == PATH_GUARDED)
            survey->remarks[i].guard = string_copy(why.rule);
        survey->remarks[i].touch = thorough && !survey->remarks[i].guard && change_is_touch(&changes->items[i]);
        in_git = in_git || (thorough && git_owns(&changes->items[i]));
    }
    struct map parents = {0};
    struct error err;
    survey_gather_folders(survey, &parents);
    if (thorough)
        survey_mark_ignored(survey, tree, &parents);
    survey_choose_showing(survey, &parents, in_git && git_describe_changes(&survey->git, tree, changes, &err));
    survey_pair_renames(survey);
    map_free(&parents, NULL);
}

void survey_free(struct survey *survey)
{
    for (size_t i = 0; survey->remarks && i < survey->changes->count; i++)
        free(survey->remarks[i].guard);
    free(survey->remarks);
    changes_free(&survey->folders);
    buf_free(&survey->git);
    *survey = (struct survey){0};
}

bool survey_is_cache(const char *name)
{
    static const char *const beside_packages[] = {"node_modules/.vite", "node_modules/.cache", "node_modules/.tmp"};
    for (size_t i = 0; i < COUNT_OF(beside_packages); i++)
        if (view_find(view_of(name), view_of(beside_packages[i])) != NOT_FOUND)
            return true;
    return survey_is_disposable(name, false);
}

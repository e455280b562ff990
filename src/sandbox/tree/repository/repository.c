/* Finds the workspace's git directories, and shows them as the draft has them. */
#include "sandbox/tree/repository/repository.h"

#include "sandbox/tree/changes/report.h"
#include "sandbox/tree/draft/drafting.h"
#include "sandbox/tree/draft/output.h"
#include "sandbox/tree/masks/listing.h"
#include "sandbox/tree/repository/copy.h"
#include "sandbox/tree/repository/following.h"
#include "sandbox/tree/repository/git_locks.h"
#include "sandbox/tree/repository/keeping.h"
#include "sandbox/tree/repository/showing.h"
#include "sandbox/tree/state.h"
#include "sandbox/tree/workspace/stack.h"

#include <stdlib.h>
#include <unistd.h>

#define MAX_TEXT KIB(256)
enum { MAX_NOTES = 8 };

static void repository_add_modules(struct sites *sites, const struct layout *layout)
{
    int folders[WORKSPACE_MAX_ROOTS];
    for (size_t i = 0; i < layout->root_count; i++)
        folders[i] = layout->roots[i].fd;
    sites_add_modules(sites, layout, folders);
}

void repository_recover(const struct tree *tree)
{
    AUTO_SITES struct sites sites = {0};
    sites_add_top(&sites, tree->layout);
    repository_add_modules(&sites, tree->layout);
    for (size_t i = 0; i < sites.count; i++)
        git_locks_recover(&sites.items[i], tree->layout);
}

/* A repository in ignored output, such as a build's checkout of a dependency, is part of that output. */
/* NOLINTNEXTLINE(misc-no-recursion): the listing's depth is capped */
static void repository_find_nested(struct sites *sites, struct output_rules *rules, const struct entry *folder,
                                   struct buf *name)
{
    for (const struct entry *child = folder->children; child != END_OF(folder->children, folder->child_count);
         child++) {
        if (!child->child_count || !path_is_readable(child->class))
            continue;
        bool is_git = string_equal(child->name, ".git");
        if (is_git && name->len && output_unit(rules, buf_string(name), true) > 0)
            continue;
        size_t length = listing_descend(name, child->name);
        if (is_git)
            sites_add_nested(sites, buf_string(name));
        else
            repository_find_nested(sites, rules, child, name);
        buf_truncate(name, length);
    }
}

/* The draft may have removed the folder, or the one around it. */
static bool repository_is_in_view(const struct tree *tree, const struct site *site, bool fresh)
{
    const struct stack view = stack_of(&tree->view.layout.roots[site->root]);
    AUTO_FREE char *name = fresh ? view_copy((struct view){site->relative, path_parent_length(view_of(site->relative))})
                                 : path_join(site->relative, "HEAD");
    struct stat status;
    return path_within(site->name, ".git") || !*name ||
           (stack_look(&view, name, &status) && S_ISDIR(status.st_mode) == fresh);
}

static int repository_compare_sites(const void *left, const void *right)
{
    return view_compare(view_of(((const struct site *)left)->name), view_of(((const struct site *)right)->name));
}

/* Fills `sites`, each after those that it lies in, and returns a number that stands for their state. */
static uint64_t repository_find(struct sites *sites, struct tree *tree, const struct generation *generation,
                                const struct entry *listed)
{
    AUTO_SITES struct sites found = {0};
    AUTO_OUTPUT_RULES struct output_rules rules = output_rules_of(tree, -1);
    AUTO_BUF struct buf name = {0};
    sites_add_top(&found, tree->layout);
    if (listed)
        repository_find_nested(&found, &rules, listed, &name);
    for (size_t i = 0; i < generation->count; i++)
        sites_add(&found, &generation->entries[i].site);
    repository_add_modules(&found, tree->layout);
    if (found.count)
        qsort(found.items, found.count, sizeof *found.items, repository_compare_sites);
    uint64_t key = keeping_identity(tree);
    for (const struct site *site = found.items; site != END_OF(found.items, found.count); site++) {
        const struct generation_entry *entry = generation_find(generation, site);
        uint64_t stamp = copy_stamp(site, tree->layout);
        if (!(stamp || (entry && entry->fresh)) || !repository_is_in_view(tree, site, !stamp))
            continue;
        git_locks_recover(site, tree->layout);
        sites_add(sites, site);
        /* The layer has the folders around a nested repository, with the modes that they have in the draft. */
        key = key * 1099511628211U + stamp +
              (path_within(site->name, ".git") ? 1 : (uint64_t)tree->draft->manifest.serial);
    }
    return key;
}

/* A result would come too late for a command that commits everything. Whoever runs `exec` knows what they have done. */
static bool repository_warn_of_parting(struct draft *draft, const struct generation *generation, struct error *err)
{
    const char *why = NULL;
    for (size_t i = 0; i < generation->count; i++)
        if (view_ends(view_of(generation->entries[i].held), CARRY_APART))
            why = generation->entries[i].held;
    bool warns = why && !draft->warned_of_parting && !string_equal(draft->id, DRAFT_OF_EXEC);
    draft->warned_of_parting = why != NULL;
    return !warns || error_set(err, ERROR_STALE,
                               "the command was not run, but the next will be: %s. Until then what was committed "
                               "outside looks uncommitted here, so do not commit that",
                               why);
}

static bool repository_show_locked(struct tree *tree, const struct entry *listed, const char *scratch,
                                   struct error *err)
{
    AUTO_GENERATION struct generation generation = {0};
    AUTO_SITES struct sites sites = {0};
    if ((!tree->draft->paused && !keeping_catch_up(tree, false, err)) || !keeping_read(&generation, tree, err) ||
        !repository_warn_of_parting(tree->draft, &generation, err))
        return false;
    uint64_t key = repository_find(&sites, tree, &generation, listed);
    if (tree->git_view && tree->git_view->key == key)
        return true;
    repository_release(tree->git_view);
    tree->git_view = NULL;
    if (!sites.count)
        return true;
    tree->git_view = showing_make(&sites, &generation, tree->layout, &tree->view.layout, scratch, err);
    if (tree->git_view)
        tree->git_view->key = key;
    drafting_stir(tree);
    return tree->git_view != NULL;
}

bool repository_show(struct repository_view **view, struct tree *tree, const struct entry *listed, const char *scratch,
                     struct error *err)
{
    *view = NULL;
    if (!tree->draft)
        return true;
    if (!drafting_lock(tree, false, err))
        return false;
    bool shown = repository_show_locked(tree, listed, scratch, err);
    drafting_unlock(tree);
    if (shown && tree->git_view) {
        *view = tree->git_view;
        (*view)->users++;
    }
    return shown;
}

bool repository_show_changed(struct repository_view **view, struct tree *tree, struct error *err)
{
    AUTO_GENERATION struct generation generation = {0};
    AUTO_SITES struct sites sites = {0};
    *view = NULL;
    if (!keeping_identity(tree))
        return true;
    if (!drafting_lock(tree, false, err))
        return false;
    AUTO_FREE char *folder = keeping_path(tree, "");
    bool read = (tree->draft->paused || keeping_catch_up(tree, false, err)) && keeping_read(&generation, tree, err);
    (void)repository_find(&sites, tree, &generation, NULL);
    if (read && generation.count && sites.count)
        read = (*view = showing_make(&sites, &generation, tree->layout, &tree->view.layout, folder, err)) != NULL;
    drafting_unlock(tree);
    return read;
}

bool repository_catch_up(struct tree *tree, struct error *err)
{
    if (!keeping_identity(tree) || tree->draft->paused)
        return true;
    if (!drafting_lock(tree, false, err))
        return false;
    bool followed = keeping_catch_up(tree, false, err);
    drafting_unlock(tree);
    return followed;
}

struct repository_facts repository_facts_of(const struct tree *tree)
{
    AUTO_GENERATION struct generation generation = {0};
    /* Data that cannot be read must not be taken for none. */
    bool damaged = !keeping_read(&generation, tree, NULL);
    struct repository_facts facts = {damaged || generation.count, damaged || generation_holds(&generation), false};
    for (size_t i = 0; !damaged && i < generation.count; i++)
        facts.under_way |= *generation.entries[i].under_way != '\0';
    return facts;
}

bool repository_check_not_waiting(const struct tree *tree, struct error *err)
{
    AUTO_GENERATION struct generation generation = {0};
    if (!keeping_read(&generation, tree, err))
        return false;
    for (size_t i = 0; i < generation.count; i++) {
        const struct generation_entry *entry = &generation.entries[i];
        AUTO_BUF struct buf why = {0};
        if (!view_ends(view_of(entry->held), CARRY_BUSY) && !view_ends(view_of(entry->held), CARRY_APART))
            continue;
        generation_label(&why, &entry->site, view_of(entry->held));
        return error_set(err, ERROR_CHECK,
                         "nothing was landed, because the draft's files go with its commits, and those have to wait: "
                         "%.*s. To land files without the commits, name them with --only",
                         VIEW_ARGS(view_trim(buf_view(&why))));
    }
    return true;
}

void repository_list_changed(struct strings *names, struct tree *tree)
{
    AUTO_GENERATION struct generation generation = {0};
    if (!keeping_read(&generation, tree, NULL))
        return;
    for (size_t i = 0; i < generation.count; i++)
        if (*generation.entries[i].text || *generation.entries[i].held)
            following_list_changed(names, &generation, &generation.entries[i], tree->workspace);
}

void repository_tell_notes(struct task *task, const struct tree *tree)
{
    AUTO_STRINGS struct strings notes = {0};
    keeping_take_notes(&notes, tree);
    for (size_t i = 0; i < size_min(notes.count, MAX_NOTES); i++)
        report_notice(task, "warning", "Git, in the draft %s: %s", tree->draft->id, notes.items[i]);
    if (notes.count > MAX_NOTES)
        report_notice(task, "warning", "Git, in the draft %s: %zu more such notes are left out.", tree->draft->id,
                      notes.count - MAX_NOTES);
}

void repository_list_added(struct strings *names, const struct tree *tree)
{
    AUTO_GENERATION struct generation generation = {0};
    if (keeping_read(&generation, tree, NULL))
        generation_list_added(names, &generation);
}

uint64_t repository_identity(const struct tree *tree)
{
    return keeping_identity(tree);
}

void repository_describe(cJSON *json, const struct tree *tree)
{
    AUTO_GENERATION struct generation generation = {0};
    AUTO_BUF struct buf text = {0};
    struct error err;
    if (keeping_read(&generation, tree, &err))
        generation_describe(&text, &generation);
    else
        buf_append_string(&text, err.message);
    if (text.len)
        json_set_view(json, "git", view_trim(view_slice(buf_view(&text), 0, MAX_TEXT)));
}

void repository_describe_stays(cJSON *json, const struct tree *tree)
{
    AUTO_GENERATION struct generation generation = {0};
    AUTO_JSON cJSON *stays = json_new_array();
    if (!keeping_read(&generation, tree, NULL))
        return;
    for (size_t i = generation.count; i-- > 0;)
        for (size_t j = 0; j < generation.entries[i].stays.count; j++)
            json_set_view(stays, NULL, view_of(generation.entries[i].stays.items[j]));
    if (stays->child)
        json_set(json, "draft_only", json_copy(stays));
}

bool repository_drop(struct revision *revision, const struct tree *tree)
{
    json_set_string(revision->facts, "git", "");
    return repository_facts_of(tree).any;
}

void repository_take_back(struct revision *revision, const struct tree *tree, const cJSON *facts)
{
    const char *before = json_text(facts, "git_before");
    const char *current = tree->draft->manifest.git;
    AUTO_FREE char *folder = keeping_path(tree, before);
    /* A generation goes once its work has landed. */
    json_set_string(revision->facts, "git", *before && access(folder, F_OK) == 0 ? before : "");
    json_set_string(revision->facts, "git_before", current ? current : "");
}

void repository_note_landed(struct tree *tree)
{
    AUTO_REVISION struct revision revision = revision_new("landing");
    if (!tree->draft->manifest.git || repository_facts_of(tree).holds || !drafting_lock(tree, false, NULL))
        return;
    json_set_string(revision.facts, "git", tree->draft->manifest.git);
    /* Without it, an undo finds an earlier state that the real directories have already. */
    (void)!(tree->draft->manifest.serial && drafting_commit(tree, &revision, false, &(struct error){0}));
    drafting_unlock(tree);
}
